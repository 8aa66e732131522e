import pickle
import subprocess
import sys

import numpy as np
import pytest

import gantry


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_a_launcher_runs_where_there_is_no_source_and_no_compiler(tmp_path, monkeypatch):
    source = tmp_path / "gone.cu"
    source.write_text("template <class T> __global__ void fill(T *out, T value) { out[threadIdx.x] = value; }")
    program = gantry.load(source, kernels="fill<int>")
    data = pickle.dumps((program["fill<int>"][1, 2], program["fill<char>"], program))
    source.unlink()
    script = """if True:
        import pickle, sys, numpy as np
        launcher, late, program = pickle.load(sys.stdin.buffer)
        ints, chars = np.zeros(2, "i4"), np.zeros(2, "i1")
        launcher(value=7, out=ints)
        late[1, 2](chars, 8)
        program["fill<char>"][1, 1](chars, 9)
        print(ints, chars)"""
    for name, value in {"GANTRY_TOOLKIT": "none", "GANTRY_CLANG": "false", "GANTRY_CACHE_DIR": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    assert subprocess.check_output([sys.executable, "-c", script], input=data, timeout=60) == b"[7 7] [9 8]\n"


def test_passing_a_pickle_on_needs_no_device(program, monkeypatch):
    data = pickle.dumps((program, program["saxpy"].forall(3)))
    monkeypatch.setenv("GANTRY_DEVICE", "gpu:999")
    passed_on = again(pickle.loads(data))
    monkeypatch.undo()
    assert passed_on[1].grid == (1, 1, 1)


def test_pickles_are_the_same_each_time(state):
    assert pickle.dumps(state["weigh"]) == pickle.dumps(state["weigh"])


@pytest.mark.parametrize("move", [again, lambda state: state.to(gantry.Device("cpu", seed=1))])
def test_variables_travel_and_are_then_separate(state, move):
    state.variable("weights").set([4, 3, 2, 1])
    state.variable("chosen").set(state.function("negate"))
    state.variable("offsets").set(gantry.to_device([100] * 4, "f4"))
    state["weigh"][1, 4](np.ones(4, np.float32))
    for _ in range(2):
        moved, values = move(state), np.ones(4, np.float32)
        moved["weigh"][1, 4](values)
        assert (values.tolist(), moved.variable("launches").get()) == ([96, 97, 98, 99], 2)
    assert state.variable("launches").get() == 1


def test_parts_that_are_pickled_together_stay_one_program(state):
    function, kernel, variable = again((state.function("negate"), state["apply"], state.variable("chosen")))
    values = np.array([3], np.float32)
    kernel[1, 1](values, variable)
    kernel[1, 1](values, function)
    assert values[0] == -9


def test_the_checker_travels(on_cpu):
    checked = on_cpu.to(gantry.Device("cpu", check=True, seed=5))
    assert again(checked).device is checked.device


def test_a_pickle_outlasts_a_reset(on_cpu, monkeypatch):
    monkeypatch.setenv("GANTRY_DEVICE", "cpu")  # where a pickle goes
    data, out = pickle.dumps(on_cpu["is_null"][1, 1]), np.zeros(1, np.int32)
    for _ in range(2):
        out[0] = 0
        pickle.loads(data)(out, None)
        assert out[0] == 1
        on_cpu.device.reset()


def test_arrays():
    assert again(gantry.to_device([[1, 2], [3, 4]])[1]).numpy().tolist() == [3, 4]


def test_what_belongs_to_this_process_is_refused(program):
    for value in gantry.Stream(), gantry.Sequence(), program["saxpy"][1, 1, 0, gantry.Stream()]:
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(value)


def test_a_newer_format_is_refused(program, monkeypatch):
    monkeypatch.setattr(gantry._pickles, "VERSION", 2)
    data = pickle.dumps(program)
    monkeypatch.undo()
    with pytest.raises(gantry.UnsupportedError, match="format 2"):
        pickle.loads(data)
