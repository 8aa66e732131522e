import contextlib
import gc
import io
import os
import signal
import threading
import time

import foreign
import numpy as np
import pytest

import gantry

HELLO = gantry.Source('#include <cstdio>\n__global__ void hello(int n) { printf("h\\xc3\\xa9llo %d\\n", n); }')
FOREVER = """
    flag = gantry.zeros(1, "i4")
    program["until_set"][1, 1](np.ones(1, "i4"))
    print("ready", flush=True)
"""


def test_grids_and_blocks(program):
    out = np.zeros(6, np.uint32)
    program["shape"][(2, np.int64(3)), [4, 1, 5]](out)
    assert out.tolist() == [2, 3, 1, 4, 1, 5]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (1, r"takes \[grid, block\]"),
        ((1, 1, 0, None, 0), r"takes \[grid, block\]"),
        ((1.0, 1), "a grid takes whole numbers of type int, not the float 1.0"),
        ((np.array([2, 3]), 1), "a grid takes whole numbers of type int, not the numpy.ndarray"),
        ((1, -1), "a block takes whole numbers"),
        ((2**32 + 1, 1), "a grid takes whole numbers"),
        (((1, 1, 1, 1), 1), "one to three axes"),
        ((0, 1), "its x is 0"),
        ((1, 2048), "too large"),
        ((1, 1, 2**30), "dynamic shared memory"),
        ((1, 1, 0, 4096), "4096 is no stream"),
    ],
)
def test_wrong_shapes(program, key, message):
    with pytest.raises(gantry.ArgumentError, match=message):
        program["shape"][key](np.zeros(6, np.uint32))


def test_a_kernel_alone_cannot_be_called(program):
    with pytest.raises(gantry.ArgumentError, match="needs a grid and a block"):
        program["shape"](None)


def test_shared_memory_above_48_kib(program):
    values = np.arange(32, dtype=np.int32)
    program["reverse"][1, 32, 64 * 1024](values, 512)
    assert values.tolist() == list(range(31, -1, -1))


@pytest.mark.parametrize("n", [0, 1, 5000])
def test_forall(program, n):
    x, y = np.ones(n, np.float32), np.zeros(n, np.float32)
    launcher = program["saxpy"].forall(n)
    launcher(3, x, y, n)
    assert y.tolist() == [3] * n
    assert n <= launcher.grid[0] * launcher.block[0] < n + launcher.block[0]
    assert program["saxpy"].forall(100, 32).grid == (4, 1, 1)


def test_cooperative_and_cluster_launches(program):
    kernel, out = program["shape"], np.zeros(6, np.uint32)
    kernel.configure(2, 1, cooperative=True)(out)
    with pytest.raises(gantry.Error, match="fewer blocks"):
        kernel.configure(kernel.resident_blocks(32) + 1, 32, cooperative=True)(out)
    kernel.configure(4, 1, cluster=2)(out)
    assert out[0] == 4
    with pytest.raises(gantry.ArgumentError, match="cluster"):
        kernel.configure(3, 1, cluster=2)(out)


def test_streams_and_events(program):
    values = gantry.zeros(1, "f4")
    with gantry.Stream() as first, gantry.Stream() as second:
        start = gantry.Event(first)
        program["slow_add"][1, 1, 0, first](values, 1, 1, 20)
        end = gantry.Event(first)
        second.after(first)
        program["saxpy"][1, 1, 0, second](2, values, values, 1)
    assert end.reached
    assert end.seconds_since(start) > 0
    assert values.numpy()[0] == 3


def test_a_launch_is_queued_and_a_wait_releases_the_gil(program):
    flag = foreign.Memory(np.zeros(1, np.int32))
    gc.collect()  # freeing what other tests left would wait for this kernel
    program["until_set"][1, 1](flag.array)
    event = gantry.Event()
    assert not event.reached
    threading.Timer(0.05, flag.seen.fill, [1]).start()
    event.wait(timeout=30)
    assert event.reached


def test_threads_share_a_launcher(program):
    launcher, results = program["saxpy"][1, 1], [np.zeros(1, np.float32) for _ in range(4)]

    def work(y):
        for _ in range(25):
            launcher(1, np.ones(1, np.float32), y, 1)

    threads = [threading.Thread(target=work, args=[y]) for y in results]
    for action in threading.Thread.start, threading.Thread.join:
        for thread in threads:
            action(thread)
    assert [y[0] for y in results] == [25] * 4


def test_printf_reaches_sys_stdout_before_the_launch_returns():
    with contextlib.redirect_stdout(io.StringIO()) as text:
        gantry.load(HELLO)["hello"][1, 2](7)
        assert text.getvalue() == "héllo 7\nhéllo 7\n"


def test_exit_waits_for_kernels_and_reports_their_faults(python):
    child = python(f"""
        hello, stream, values = gantry.load(gantry.Source({HELLO.text!r})), gantry.Stream(), gantry.zeros(1, "i4")
        hello["hello"][1, 1, 0, stream](1)
        program["store_at"][1, 1](values, 2**40)""")
    out, err = child.communicate(timeout=60)
    assert out == "héllo 1\n"
    assert "at exit" in err
    assert "store_at" in err


@pytest.mark.parametrize("enabled", ["before", "after"])
def test_a_fault_raises_with_faulthandler_enabled(python, enabled):
    script = """
        import faulthandler
        program["store_at"][1, 1](np.zeros(1, "i4"), 0)
        faulthandler.enable()
        try:
            program["store_at"][1, 1](np.zeros(1, "i4"), 2**28)
        except gantry.FaultError as error:
            print(error)"""
    out, err = python(script, *["-X", "faulthandler"] * (enabled == "before")).communicate(timeout=60)
    assert err == ""
    assert "store_at" in out
    assert "device.reset(); a GPU needs a new process" in out


def test_a_failed_cpu_is_reset_when_something_new_is_made(on_cpu):
    old, values = gantry.zeros(1, "i4", device="cpu"), np.full(4, 7, np.int32)
    with pytest.raises(gantry.FaultError, match="illegal address"):
        on_cpu["store_at"][1, 1](values[::2], 2**28)
    assert values.tolist() == [7] * 4
    assert gantry.to_device([5], device="cpu").numpy().tolist() == [5]
    for use in old.numpy, lambda: np.from_dlpack(old), lambda: on_cpu["store_at"][1, 1](values, 0):
        with pytest.raises(gantry.Error, match="was reset"):
            use()


def test_a_reset_is_refused_while_numpy_views_the_memory():
    view = np.from_dlpack(gantry.zeros(1, "i4", device="cpu"))
    with pytest.raises(gantry.DeviceError, match="has a view"):
        gantry.Device("cpu").reset()
    del view
    gantry.Device("cpu").reset()


def test_timeouts(on_cpu):
    with pytest.raises(gantry.ArgumentError, match="more than 0"):
        on_cpu["until_set"].configure(timeout=0)
    with pytest.raises(gantry.CancelledError, match="timed out"):
        on_cpu["until_set"].configure(timeout=0.05)(np.zeros(1, np.int32))
    on_cpu.device.reset()


def test_another_thread_cancels(on_cpu):
    on_cpu["until_set"][1, 1](np.ones(1, np.int32))
    threading.Timer(0.05, on_cpu.device.cancel).start()
    with pytest.raises(gantry.CancelledError):
        on_cpu["until_set"][1, 1](np.zeros(1, np.int32))
    on_cpu.device.reset()


def interrupt(child):
    assert child.stdout.readline() == "ready\n"
    time.sleep(0.1)
    child.send_signal(signal.SIGINT)
    return child.communicate(timeout=60)


@pytest.mark.parametrize(
    "call",
    [
        'program["until_set"][1, 1](np.zeros(1, "i4"))',
        'program["until_set"][1, 1](flag); flag.numpy()',
        'program["until_set"][1, 1](flag); __import__("time").sleep(60)',
    ],
)
def test_ctrl_c_ends_a_kernel_that_never_would(python, call):
    child = python(f"{FOREVER}    {call}", GANTRY_DEVICE="cpu")
    assert interrupt(child)[1].endswith("KeyboardInterrupt\n")
    assert child.returncode == -signal.SIGINT


def test_ctrl_c_spares_a_kernel_that_is_about_to_end(python):
    child = python("""
        import time
        values = gantry.zeros(1, "f4")
        program["slow_add"].configure(wait=True)(values, 1, 1, 0)
        try:
            program["slow_add"][1, 1](values, 1, 1, 300)
            print("ready", flush=True)
            program.device.wait()
            time.sleep(60)
        except KeyboardInterrupt:
            print(values.numpy())""")
    assert interrupt(child) == ("[2.]\n", "")


@pytest.mark.skipif(gantry.Device().kind != "gpu", reason="needs a GPU")
@pytest.mark.parametrize(("presses", "result"), [(1, "[1.]"), (2, "cancelled")])
def test_gpu_ctrl_c_gives_up_only_the_second_time(python, presses, result):
    child = python("""
        import time
        values = gantry.zeros(1, "f4")
        launch = program["slow_add"].configure(wait=True)
        try:
            print("ready", flush=True)
            launch(values, 1, 1, 2500)
            time.sleep(60)
        except KeyboardInterrupt:
            try:
                print(values.numpy())
            except gantry.Error as error:
                print(error.code)""")
    assert child.stdout.readline() == "ready\n"
    time.sleep(0.1)
    child.send_signal(signal.SIGINT)
    assert "interrupt again" in child.stderr.readline()
    if presses == 2:
        child.send_signal(signal.SIGINT)
    assert child.stdout.readline() == result + "\n"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_is_refused(program):
    launcher = program["is_null"][1, 1]
    if not (child := os.fork()):
        try:
            launcher(np.zeros(1, np.int32), None)
        except gantry.DeviceError as error:
            os._exit("spawn" in error.fix)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_the_checker_raises_at_the_launch(on_cpu):
    checked = on_cpu.to(gantry.Device("cpu", check=True))
    value = gantry.zeros(1, "i4", device=checked.device)
    with pytest.raises(gantry.CheckError) as caught:
        checked["racy"][1, 64](value)
    assert [finding["kind"] for finding in caught.value.findings] == ["race"]
    checked["racy"][1, 1](value)
    assert value.numpy()[0] == 0


def test_the_checker_finds_leaks_on_request():
    source = gantry.Source("__global__ void leak(void **out) { *out = malloc(8); }")
    program = gantry.load(source, device="cpu", check=True)
    program["leak"][1, 1](np.zeros(1, np.uint64))
    with pytest.raises(gantry.CheckError) as caught:
        program.device.find_leaks()
    assert [finding["kind"] for finding in caught.value.findings] == ["leak"]
