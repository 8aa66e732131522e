import gc
import weakref
from pathlib import Path

import numpy as np
import pytest

import gantry


@pytest.fixture
def x():
    return gantry.to_device([1, 2], "f4")


@pytest.fixture
def y():
    return gantry.zeros(2, "f4")


def test_steps_run_in_order_each_time(program, x, y):
    sequence, source, result = gantry.Sequence(), np.ones(2, np.float32), np.zeros(2, np.float32)
    sequence.clear(y)
    sequence.copy(x, source)
    for _ in range(3):
        sequence.launch(program["saxpy"].forall(2), 2, x, y, n=2)
    sequence.copy(result, y)
    assert (len(sequence), y.numpy().tolist()) == (6, [0, 0])
    for value in 1, 5:
        source[:] = value
        sequence.run()
        assert result.tolist() == [6 * value] * 2


def test_arguments_change_between_runs(program, x, y):
    sequence = gantry.Sequence()
    step = sequence.launch(program["saxpy"][1, 2], 1, x, y, 2)
    sequence.run()
    step["a"], step[1], step[-1] = 10, gantry.to_device([3, 4], "f4"), 1
    with gantry.Stream() as stream:
        sequence.run(stream=stream)
    assert (y.numpy().tolist(), sequence[0]["a"]) == ([31, 2], 10)


def test_replace_takes_views_along(program, x, y):
    sequence, other = gantry.Sequence(), gantry.zeros(2, "f4")
    step = sequence.launch(program["saxpy"][1, 1], 1, x, y[1:], 1)
    sequence.replace(y, other)
    sequence.run(wait=True)
    assert (y.numpy().tolist(), other.numpy().tolist(), step["y"].address) == ([0, 0], [0, 1], other[1:].address)


def test_a_refusal_changes_nothing(program, x, y):
    sequence, launcher = gantry.Sequence(), program["saxpy"][1, 2]
    step = sequence.launch(launcher, 1, x, y, 2)
    copy = sequence.copy(x, y)
    for change, message in [
        (lambda: step.__setitem__("n", 0.5), r"0\.5"),
        (lambda: step.__setitem__("m", 1), "no argument 'm'"),
        (lambda: step.__setitem__("x", gantry.zeros(2, "f8")), "f64"),
        (lambda: copy.__setitem__("source", gantry.zeros(3, "f4")), "shape"),
        (lambda: sequence.launch(launcher, 1, np.ones(2, np.float32), y, 2), "host"),
        (lambda: sequence.launch(program["saxpy"], 1, x, y, 2), "no launcher"),
        (lambda: sequence.launch(program["saxpy"][1, 2, 0, gantry.Stream()], 1, x, y, 2), "stream"),
        (lambda: sequence.copy(np.ones(4, np.float32)[::2], y), "contiguous"),
        (lambda: sequence.replace(y, gantry.zeros(1, "f4")), "cannot stand for"),
        (lambda: sequence.replace(y[1:], x[1:]), "whole arrays"),
    ]:
        with pytest.raises(gantry.ArgumentError, match=message):
            change()
    sequence.run()
    assert (len(sequence), y.numpy().tolist()) == (2, [1, 2])


def test_a_step_for_no_elements_does_nothing(program, x, y):
    sequence = gantry.Sequence()
    sequence.launch(program["saxpy"].forall(0), 1, x, y, 2)["a"] = 5
    sequence.launch(program["saxpy"].forall(1), 1, x, y, 1)["a"] = 3
    sequence.run()
    assert y.numpy().tolist() == [3, 0]


def test_a_step_keeps_what_its_programs_variables_point_to(x):
    program, offsets = gantry.load(Path(__file__).with_name("state.cu")), gantry.to_device([10, 20], "f4")
    program.variable("offsets").set(offsets)
    sequence, watched = gantry.Sequence(), weakref.ref(offsets)
    sequence.launch(program["weigh"][1, 2], x)
    del program, offsets
    gc.collect()
    assert watched() is not None
    sequence.run()
    assert x.numpy().tolist() == [1 * 1 + 10, 4 * 2 + 20]


def test_host_memory_cannot_move_while_a_step_names_it():
    sequence, first, second = gantry.Sequence(), bytearray(2), bytearray(2)
    step = sequence.copy(first, gantry.to_device([7, 8], "u1"))
    with pytest.raises(BufferError):
        first.clear()
    step["target"] = second
    first.clear()
    with pytest.raises(BufferError):
        second.clear()
    sequence.run()
    assert list(second) == [7, 8]
