"""Starting, status, reloading, draining and stopping."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from serving import (
    ANY_PORT,
    FAULTY,
    GANTRY,
    PATIENCE,
    ROOT,
    Server,
    eventually,
    finish,
    gantry,
    has_ended,
    load_on,
    strings,
    write_config,
)


def install(folder, source, header="/** A number. */ int edition(void);"):
    """Puts a new file in the library's place, as a linker or a package manager does."""
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "new.so"], input=source.encode(), check=True)
    (folder / "new.so").replace(folder / "libissue.so")
    (folder / "issue.h").write_text(header + "\n")
    return folder / "libissue.so", folder / "issue.h", "--device", "none"


def edition(number):
    return f"int edition(void) {{ return {number}; }}"


def test_status_table(faulty):
    assert "no server is running" in gantry("status").stderr
    with Server(*faulty, "--workers", "2") as server:
        server.call("faulty.fault", strings(name="exit")).error(500, "exit")
        eventually(lambda: len(server.workers()) == 2)
        assert [re.split(r"  +", line) for line in gantry("status").stdout.splitlines()] == [
            ["SERVICE", "ADDRESS", "STATE", "WORKERS", "RESTARTS", "LAST ERROR"],
            ["faulty", server.url, "ready", "2/2", "1", "fault: called exit(3)"],
        ]
        assert stat.S_IMODE(server.admin[1].stat().st_mode) == 0o600
        assert "is called other" in gantry("status", "other", status=5).stderr
    assert not server.admin[1].exists()


def test_the_supervisor_loads_neither_the_library_nor_cuda(faulty):
    with Server(*faulty[:2], "--device", "cpu") as server:
        assert server.call("faulty.variable", strings(name="GANTRY_DEVICE")).result == "cpu"
        assert not re.search(
            "libfaulty|libcuda|libgantry-cpu|libclang", Path(f"/proc/{server.process.pid}/maps").read_text()
        )


def test_health_during_a_slow_start(faulty, tmp_path):
    trigger = tmp_path / "hang"
    trigger.touch()
    with Server(*faulty, environment={"HANG_AT_START_IF": trigger}, waits=False) as server:
        assert server.status()["state"] == "starting"
        paths = "health/live", "health/ready", "models/faulty/ready"
        assert [server.get(f"/v2/{path}").status for path in paths] == [200, 503, 503]
        early = server.send("faulty.count", [])
        trigger.unlink()
        assert finish(early).result == 1


def test_stop_during_a_start_that_hangs(faulty):
    with Server(*faulty, environment={"HANG_AT_START_IF": "/"}, waits=False) as server:
        server.command("stop")
        assert server.process.wait(PATIENCE) == 0


def test_daemon(faulty, tmp_path):
    name, url = gantry("serve", *faulty, *ANY_PORT, "--daemon", "--log", tmp_path / "log").stdout.split()
    try:
        assert name == "faulty" and f"{url}  ready" in gantry("status", url).stdout
        taken = gantry("serve", *faulty, "--listen", url.removeprefix("http://"), "--daemon", status=3)
        assert "Address already in use" in taken.stderr
    finally:
        gantry("stop", url)
    assert "stopping" in (tmp_path / "log").read_text() and not gantry("status").stdout


def test_reload_drops_no_call(faulty, tmp_path):
    with Server(*faulty) as server:
        [old] = server.workers()
        running = server.occupy(tmp_path / "gate")
        waiting = server.send("faulty.count", [])
        eventually(lambda: server.status()["queued"])
        server.command("reload")
        with load_on(server, "faulty", clients=4):
            for _ in range(3):
                server.command("reload")
            before = server.workers()
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: server.workers() != before)
        (tmp_path / "gate").touch()
        assert finish(running).result == old and finish(waiting).result == 1
        eventually(lambda: has_ended(old))
        assert server.status()["restarts"] == 0


def test_a_new_library_comes_only_with_a_reload_that_works(tmp_path):
    with Server(*install(tmp_path, edition(1))) as server:
        crashing = edition(2) + "__attribute__((constructor)) static void start(void) { *(volatile int *)0 = 1; }"
        for source, status, words in [("int other;", 5, "does not define edition"), (crashing, 7, "SIGSEGV")]:
            install(tmp_path, source)
            assert words in server.command("reload", status=status).stderr
            os.kill(eventually(lambda: server.workers("issue"))[0], signal.SIGKILL)
            assert server.call("issue.edition").result == 1
        install(tmp_path, "double edition(void) { return 2.5; }", "/** A number. */ double edition(void);")
        server.command("reload")
        assert server.call("issue.edition").result == 2.5


def test_a_library_overwritten_in_place_is_not_run_with_the_old_header(tmp_path):
    with Server(*install(tmp_path, edition(1))) as server:
        shutil.copyfile(FAULTY, tmp_path / "libissue.so")
        os.kill(server.workers("issue")[0], signal.SIGKILL)
        assert "was overwritten" in server.call("issue.edition").error(503, "unavailable")


def test_reload_follows_the_config(faulty_keys, tmp_path):
    config = write_config(tmp_path / "conf", first=faulty_keys, second=faulty_keys)
    with Server("--config", config) as server:
        write_config(config, second={**faulty_keys, "workers": 2}, third=faulty_keys)
        server.command("reload")
        assert [(row["service"], row["workers"]) for row in server.rows()] == [("second", 2), ("third", 1)]
        server.call("first.count").error(404, "not-found")
        assert [server.call(f"{name}.count").result for name in ("second", "third")] == [1, 1]
        server.command("reload", "third")
        assert server.call("third.count").result == 1 and server.call("second.count").result == 2
        config.write_text(config.read_text() + "[server]\ngrace = 1\n")
        assert "cannot change the [server] section" in server.command("reload", status=6).stderr


def test_drain(faulty_keys, tmp_path):
    def ready():
        return [server.get(f"/v2/{path}/ready").status for path in ("health", "models/faulty", "models/other")]

    with Server("--config", write_config(tmp_path / "conf", faulty=faulty_keys, other=faulty_keys)) as server:
        server.command("drain")
        reply = server.call("faulty.count")
        assert reply.result == 1 and reply.headers["Connection"] == "close"
        assert ready() == [503] * 3 and server.status()["state"] == "draining"
        server.command("drain", "faulty", "--resume")
        assert ready() == [503, 200, 503]
        server.command("drain", "--resume")
        assert ready() == [200] * 3
        server.command("drain", "faulty")
        assert ready() == [503, 503, 200]


def test_stop_lets_calls_finish(faulty, tmp_path):
    with Server(*faulty, "--grace", PATIENCE) as server:
        running = server.occupy(tmp_path / "gate")
        waiting = server.send("faulty.count", [])
        eventually(lambda: server.status()["queued"])
        server.process.terminate()
        eventually(lambda: server.status()["state"] == "stopping")
        server.call("faulty.count").error(503, "unavailable")
        assert server.get("/v2/models/faulty/ready").status == 503
        (tmp_path / "gate").touch()
        assert finish(running).status == finish(waiting).status == 200


def test_stop_ends_a_hung_call_and_a_slow_client(faulty):
    with Server(*faulty, "--timeout", "0", "--grace", "10000") as server:
        [worker] = server.workers()
        running = server.occupy("/no/such/file")
        waiting = server.send("faulty.count", [])
        with server.begin("faulty.count", "Content-Length: 10", body=b"{"):
            eventually(lambda: server.status()["queued"])
            server.command("stop", "--grace", "1")
            assert "stopped while the call ran" in finish(running).error(500, "stopped")
            finish(waiting).error(503, "unavailable")
        assert has_ended(worker) and server.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("asked, granted", [(1e300, 1e7), (-1, 0)])
def test_the_admin_socket_bounds_a_grace(faulty, asked, granted):
    with Server(*faulty) as server, socket.socket(socket.AF_UNIX) as admin:
        admin.connect(str(server.admin[1]))
        admin.sendall(json.dumps({"command": "stop", "grace": asked}).encode() + b"\n")
        assert json.loads(admin.recv(4096)) == {"grace": granted, "ends_server": True}
        assert server.process.wait(PATIENCE) == 0


def test_stop_ends_a_server_that_does_not_answer(faulty):
    with Server(*faulty) as server:
        [worker] = server.workers()
        server.exit_status = -signal.SIGKILL
        server.process.send_signal(signal.SIGSTOP)
        assert "was killed" in gantry("stop", "--grace", "0.2").stderr
        eventually(lambda: has_ended(worker))


def test_stop_takes_only_what_it_names(faulty, faulty_keys, tmp_path):
    config = write_config(tmp_path / "conf", faulty=faulty_keys, other=faulty_keys)
    with Server("--config", config) as first, Server(*faulty) as second:
        for words in [], ["faulty"]:
            assert "any of 2 servers" in gantry("stop", *words, status=2).stderr
        [worker] = first.workers("other")
        gantry("stop", "other")
        assert has_ended(worker) and first.call("faulty.count").result == 1
        gantry("stop", second.address)
        assert second.process.wait(PATIENCE) == 0 and first.process.poll() is None
        gantry("stop", "--all")
        assert first.process.wait(PATIENCE) == 0
    assert "no server is running" in gantry("stop", status=5).stderr


@pytest.mark.parametrize("fault", ["none", "deaf", "suspend"])
def test_nothing_outlives_a_killed_server(faulty, fault):
    with Server(*faulty) as server:
        processes = [*server.workers(), server.call("faulty.fork_child").result]
        with server.send("faulty.fault", strings(name=fault)):
            eventually(lambda: fault == "none" or server.status()["processes"][0]["busy"])
            server.kill()
        eventually(lambda: all(map(has_ended, processes)))
        assert not gantry("status").stdout and not server.admin[1].exists()


def test_the_systemd_units_commands(faulty_keys, tmp_path):
    unit = (ROOT / "packaging/gantry@.service").read_text()
    folder = os.environ["GANTRY_RUNTIME_DIR"]
    for old, new in {"/etc/gantry": tmp_path, "%t": folder, "%i": "one"}.items():
        unit = unit.replace(old, shlex.quote(str(new)))
    unit = unit.replace("=gantry ", f"={shlex.quote(str(GANTRY))} ")
    keys = dict(re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE))
    Path(folder, keys["RuntimeDirectory"]).mkdir()
    write_config(tmp_path / "one.conf", faulty=faulty_keys)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{folder}/notify")
        manager.settimeout(PATIENCE)
        with Server(*shlex.split(keys["ExecStart"])[2:], environment={"NOTIFY_SOCKET": f"{folder}/notify"}) as server:
            assert manager.recv(100) == b"READY=1"
            assert server.call("faulty.count").result == 1
            subprocess.run(shlex.split(keys["ExecReload"]), check=True, timeout=PATIENCE)
            assert server.call("faulty.count").result == 1
        assert manager.recv(100) == b"STOPPING=1"
