"""PyTorch, CuPy and JAX themselves."""

import numpy as np
import pytest

import gantry

pytestmark = pytest.mark.skipif(gantry.Device().kind != "gpu", reason="needs a GPU")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jnp(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes three quarters of the GPU's memory
    return pytest.importorskip("jax.numpy")


def interleave(program, values, stream=None):
    """The library's work and gantry's take turns. Gives (((1 + 1) * 3) + 1) * 2 only if each waits for the other."""
    for factor in 3, 2:
        program["slow_add"][1, 1, 0, stream](values, 4, 1, 30)
        values *= factor
    return values.tolist()


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.parametrize("has_table", [True, False])
def test_gpu_torch_on_a_side_stream(program, torch, monkeypatch, chosen, has_table):
    if not has_table:
        monkeypatch.setitem(gantry._arguments.readers, torch.Tensor, None)
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.zeros(4, device="cuda")
        for _ in range(2):  # the first round loads code, which synchronises
            torch.cuda._sleep(50_000_000)
            values.fill_(1)
            assert interleave(program, values, gantry.Stream() if chosen else None) == [14] * 4


def test_gpu_torch_stream_as_an_option(program, torch):
    values = torch.ones(4, device="cuda", requires_grad=True)
    program["slow_add"][1, 1, 0, torch.cuda.Stream()](values, 4, 1, 30)
    assert values.tolist() == [2] * 4


def test_gpu_torch_refusals(program, torch):
    launch = program["add_both"][1, 1]
    with pytest.raises(gantry.ArgumentError, match="strided"):
        launch(torch.ones(2, 2, device="cuda").T, None)
    with pytest.raises(gantry.ArgumentError, match="bf16 cannot be passed"):
        launch(torch.ones(2, device="cuda", dtype=torch.bfloat16), None)


def test_gpu_torch_host_complex_and_empty_tensors(program, torch):
    host, z = torch.zeros(4)[::2], torch.tensor([1 + 2j], device="cuda")
    program["saxpy"][1, 2](2, torch.ones(2, device="cuda"), host, 2)
    program["saxpy"][1, 1](2, torch.ones(0, device="cuda"), None, 0)
    program["conjugate"][1, 1](z)
    assert (host.tolist(), z.tolist()) == ([2, 2], [1 - 2j])


def test_gpu_torch_views_an_array_on_a_side_stream(program, torch):
    array = gantry.zeros(4, "f4")
    with torch.cuda.stream(torch.cuda.Stream()):
        program["slow_add"][1, 1](array, 4, 1, 30)
        tensor = torch.from_dlpack(array)
        assert (tensor.data_ptr(), tensor.tolist()) == (array.address, [1] * 4)


def test_gpu_torch_in_a_sequence(program, torch):
    sequence = gantry.Sequence()
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.ones(4, device="cuda")
        sequence.launch(program["slow_add"][1, 1], values, 4, 1, 30)
        sequence.run()
        assert (values * 3).tolist() == [6] * 4


def test_gpu_torch_captures_a_launch_in_its_graph(program, torch):
    x, y, graph = torch.ones(4, device="cuda"), torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    launch = program["saxpy"][1, 4]
    launch(1, x, y, 4)
    with torch.cuda.graph(graph):
        launch(2, x, y, 4)
    graph.replay()
    graph.replay()
    assert y.tolist() == [5] * 4


@pytest.mark.parametrize("chosen", [False, True])
def test_gpu_cupy_on_a_side_stream(program, cupy, chosen):
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(2):
            values = cupy.ones(4, "f4")
            assert interleave(program, values, gantry.Stream() if chosen else None) == [14] * 4


def test_gpu_cupy_on_the_default_stream(program, cupy):
    values = cupy.ones(6, "f4")
    assert interleave(program, values[2:]) == [14] * 4
    assert interleave(program, cupy.ones(4, "f4"), cupy.cuda.Stream(non_blocking=True)) == [14] * 4
    with pytest.raises(gantry.ArgumentError, match="strided"):
        program["add_both"][1, 1](values[::2], None)
    with pytest.raises(gantry.ArgumentError, match="f64 cannot be passed"):
        program["add_both"][1, 1](cupy.ones(1), None)


def test_gpu_cupy_views_an_array(program, cupy):
    array = gantry.zeros(4, "f4")
    for count, view in enumerate([cupy.asarray, cupy.from_dlpack], 1):
        program["slow_add"][1, 1](array, 4, 1, 30)
        theirs = view(array)
        assert (theirs.data.ptr, theirs.tolist()) == (array.address, [count] * 4)
    assert gantry.asarray(theirs).address == array.address


def test_gpu_jax(program, jnp):
    x, y = jnp.arange(4, dtype="float32"), gantry.zeros(4, "f4")
    program["saxpy"][1, 4](2, x + 1, y, 4)
    assert np.asarray(jnp.from_dlpack(y)).tolist() == [2, 4, 6, 8]
    assert gantry.asarray(x).address == x.unsafe_buffer_pointer()
    with pytest.raises(gantry.ArgumentError, match="read-only"):
        program["saxpy"][1, 4](2, y, x, 4)
