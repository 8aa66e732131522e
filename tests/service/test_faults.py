"""Each fault gets an error that names it, a new worker, and a next call that succeeds. Other services go on."""

import os
import re
import signal

import pytest
from serving import (
    BUILT,
    DATA,
    EXAMPLE,
    Server,
    built,
    eventually,
    finish,
    has_ended,
    ints,
    load_on,
    strings,
    tensor,
    write_config,
)


@pytest.fixture(scope="module")
def server(faulty_keys, tmp_path_factory):
    services = {"faulty": faulty_keys, "bystander": faulty_keys, "hasty": {**faulty_keys, "timeout": 0.5}}
    if (BUILT / "libvecmath.so").exists():
        services["vecmath"] = {"library": BUILT / "libvecmath.so", "header": EXAMPLE / "vecmath.h"}
        services["hasty_vecmath"] = {**services["vecmath"], "timeout": 0.5}
        services["careless"] = {"library": BUILT / "libcareless.so", "header": DATA / "careless.h"}
    with Server("--config", write_config(tmp_path_factory.mktemp("faults") / "conf", **services)) as server:
        yield server
        assert server.status("bystander")["restarts"] == 0


@pytest.fixture
def suffer(server):
    def suffer(model, inputs, cause, pattern, meanwhile=None):
        name, _, function = model.partition(".")
        [old] = eventually(lambda: server.workers(name))
        restarts = server.status(name)["restarts"]
        with load_on(server, "bystander"):
            connection = server.send(model, inputs)
            if meanwhile:
                meanwhile(old)
            error = finish(connection).error(504 if cause == "timeout" else 500, cause)
            assert re.match(f"{re.escape(model)}: {pattern}", error, re.DOTALL), error
            assert server.get(f"/v2/models/{name}/ready").status == 200
            if "vecmath" in name:
                assert server.call(f"{name}.misbehave", ints(how=0)).result == 0
            elif name == "careless":
                # Only a kernel's fault is worth the time that a GPU takes to make a new context.
                assert cause != "cuda" or server.call("careless.race", ints(threads=1)).result == 1
                assert server.call("careless.hurl", ints(which=-1)).status == 200
            else:
                assert server.call(f"{name}.count").result == 1
        status = server.status(name)
        eventually(lambda: has_ended(old))  # a GPU's driver may hold it for a while
        assert status["restarts"] == restarts + 1 and status["state"] == "ready"
        assert status["last_error"] == function + error.splitlines()[0].removeprefix(model)

    return suffer


@pytest.mark.parametrize(
    "how, cause, pattern",
    [
        (1, "signal", r"crashed with SIGSEGV .* at address 0x0\n  #0 misbehave "),
        (2, "signal", r"crashed with SIGABRT .* abort .* misbehave "),
        (3, "timeout", r"timed out after 0.5 s\n  #0 .*pause .* misbehave "),
        (4, "exit", r"called exit\(0\)\n.* misbehave "),
        (5, "cuda", r"a kernel failed with CUDA_ERROR_ILLEGAL_ADDRESS \(cudaErrorIllegalAddress\)"),
        (6, "exception", r"threw std::runtime_error: thrown by the library\n.* misbehave "),
    ],
)
def test_misbehave(server, suffer, how, cause, pattern):
    built("libvecmath.so")
    suffer(f"{'hasty_' if cause == 'timeout' else ''}vecmath.misbehave", ints(how=how), cause, pattern)
    if how in (1, 5):  # so the next fault, too, meets a worker that has a context
        floats = [tensor("a", "FP32", 2), tensor("x", "FP32", [1, 2]), tensor("y", "FP32", [10, 20])]
        assert server.call("vecmath.scaleAdd", floats + ints(n=2)).outputs == {"y": [12, 24]}


@pytest.mark.parametrize(
    "name, cause, pattern",
    [
        ("null", "signal", r"crashed with SIGSEGV .*\n  #0 fault at faulty.c:\d+ \(libfaulty.so\+0x\w+\)$"),
        ("illegal", "signal", "crashed with SIGILL"),
        ("recursion", "signal", r"crashed with SIGSEGV .*#0 descend .*#20 descend "),
        ("thread", "signal", r"crashed with SIGSEGV .*#0 crash_on_thread "),
        ("own handlers", "signal", "crashed with SIGSEGV"),
        ("exit", "exit", r"called exit\(3\)"),
        ("_exit", "exit", "the worker exited with status 4"),
        ("_exit with a child", "exit", "the worker exited with status 5"),
        ("close", "failed", "the library closed"),
        ("stray write", "failed", "the library closed or wrote to"),
        ("spin", "timeout", r"timed out after 0.5 s\n  #0 fault "),
        ("deaf", "timeout", "timed out after 0.5 s"),
        ("suspend", "timeout", "timed out after 0.5 s"),
    ],
)
def test_fault(suffer, name, cause, pattern):
    suffer(f"{'hasty' if cause == 'timeout' else 'faulty'}.fault", strings(name=name), cause, pattern)


@pytest.mark.parametrize(
    "n, at, pattern",
    [
        (3, 3, "wrote past the end of y$"),
        (3, 2000, r"\w+ past the end of y\n  #0 poke "),
        (1024, 1024, r"\w+ past the end of y\n  #0 poke "),
        (0, 0, r"\w+ past the end of y"),
        (3, -1, "wrote before the start of y"),
        (1024, -1, r"\w+ before the start of y"),
    ],
)
def test_write_outside_an_output(suffer, n, at, pattern):
    suffer("faulty.poke", ints(n=n, at=at), "overrun", pattern)


def test_read_past_an_input(suffer):
    suffer("faulty.peek", ints(x=0, n=1, at=100), "overrun", "rea(d|ched) past the end of x")


@pytest.mark.parametrize(
    "which, text",
    [
        (0, 'mixed: two "bases"'),
        (1, r"char const\*: plain text"),
        (2, "int"),
        (3, "std::.*: a string"),
        (4, "std::out_of_range: on a thread"),
    ],
)
def test_exception(suffer, which, text):
    built("libcareless.so")
    suffer("careless.hurl", ints(which=which), "exception", f"threw {text}\n")


@pytest.mark.parametrize("elsewhere", [0, 1])
def test_kernel_fault_that_nothing_waited_for(suffer, elsewhere):
    built("libcareless.so")
    suffer("careless.abandon", ints(elsewhere=elsewhere), "cuda", "a kernel failed with CUDA_ERROR_ILLEGAL_ADDRESS")


def test_worker_killed_in_a_call(server, suffer, tmp_path):
    def kill(pid):
        eventually(lambda: server.status()["processes"][0]["busy"])
        os.kill(pid, signal.SIGKILL)

    suffer("faulty.await_file", strings(path=tmp_path / "never"), "killed", "the worker was killed by SIGKILL", kill)


def test_worker_killed_before_it_enters_the_function_costs_no_call(server):
    [old] = eventually(server.workers)
    os.kill(old, signal.SIGSTOP)
    connection = server.send("faulty.count", [])
    eventually(lambda: server.status()["processes"][0]["busy"])
    os.kill(old, signal.SIGKILL)
    assert finish(connection).result == 1


def test_idle_workers_that_are_killed_are_replaced_at_once(server):
    for _ in range(5):
        [old] = eventually(server.workers)
        os.kill(old, signal.SIGKILL)
        assert server.call("faulty.count").result == 1
    assert "killed by SIGKILL" in server.status()["last_error"]


def test_a_fault_ends_the_workers_children(server):
    child = server.call("faulty.fork_child").result
    server.call("faulty.fault", strings(name="null")).error(500, "signal")
    eventually(lambda: has_ended(child))


def test_a_fault_spares_the_services_other_calls(faulty):
    with Server(*faulty, "--workers", "2") as server, load_on(server, "faulty", clients=4):
        for _ in range(5):
            server.call("faulty.fault", strings(name="null")).error(500, "signal")


def test_crash_at_every_start(faulty, tmp_path):
    trigger = tmp_path / "crash"
    trigger.touch()
    with Server(*faulty, environment={"CRASH_AT_START_IF": trigger}) as server:
        status = server.status()
        assert status["state"] == "failed" and status["last_error"].startswith("at the start: crashed with SIGSEGV")
        assert "#0 start at faulty.c" in server.call("faulty.count").error(503, "unavailable")
        assert [server.get(f"/v2/health/{word}").status for word in ("live", "ready")] == [200, 503]
        trigger.unlink()
        eventually(lambda: server.status()["state"] == "ready")
        assert server.call("faulty.count").result == 1
        # Without pauses there would have been hundreds; with them, ten take more than a minute.
        assert 3 <= server.status()["restarts"] < 12


def test_a_failed_service_leaves_the_others_alone(faulty_keys, tmp_path):
    trigger = tmp_path / "crash"
    config = write_config(tmp_path / "conf", faulty=faulty_keys, bystander=faulty_keys)
    with Server("--config", config, environment={"CRASH_AT_START_IF": trigger}) as server, load_on(server, "bystander"):
        trigger.touch()
        server.call("faulty.fault", strings(name="null")).error(500, "signal")
        server.call("faulty.count").error(503, "unavailable")
        assert [server.get(f"/v2/models/{name}/ready").status for name in ("faulty", "bystander")] == [503, 200]


def test_hang_at_the_start(faulty):
    with Server(*faulty, "--start-timeout", "0.5", environment={"HANG_AT_START_IF": "/"}) as server:
        assert "did not start: timed out after 0.5 s" in server.call("faulty.count").error(503, "unavailable")
