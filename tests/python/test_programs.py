import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import gantry

EXAMPLES = Path(__file__).parents[2] / "examples"
SEVERAL = sorted((EXAMPLES / "multi-ptx").glob("*.cu"))


def test_kernels_are_found_by_name(program):
    assert program["saxpy"] is program.kernel("saxpy")
    assert "saxpy" in list(program)
    assert "saxpy" in program
    assert "saxpi" not in program
    with pytest.raises(gantry.NotFoundError, match="saxpy"):
        program["saxpi"]
    for name in 0, None, "saxpy\0":
        with pytest.raises(gantry.ArgumentError, match="a name is a string"):
            program[name]


def test_templates(program):
    out = np.zeros(2, np.int16)
    program["fill<short>"][1, 2](out, value=-3)
    assert out.tolist() == [-3, -3]


def test_options(tmp_path):
    (tmp_path / "base.h").write_text("#define BASE 40")
    source = gantry.Source('#include "base.h"\n__global__ void k(int *out) { *out = BASE + MORE + ON; }')
    out = np.zeros(1, np.int32)
    for defines in {"MORE": 1, "ON": True}, ["MORE=1", "ON"]:
        gantry.load(source, include_dirs=tmp_path, defines=defines, cache=False, lto=False).kernel()[1, 1](out)
        assert out[0] == 42


@pytest.mark.parametrize(
    ("inputs", "options", "code", "message"),
    [
        ([], {}, "argument", "input"),
        (["missing.cu"], {}, "io", "missing.cu"),
        (["__global__ void k() {}"], {}, "argument", "gantry.Source"),
        ([SEVERAL], {}, "argument", "not a list"),
        (["a\0.cu"], {}, "argument", "NUL"),
        (SEVERAL, {"define": "X"}, "argument", "no option 'define'"),
        (SEVERAL, {"kernels": [1]}, "argument", "kernels takes text"),
        (SEVERAL, {"device": "tpu"}, "argument", "no device"),
        (SEVERAL, {"seed": -1}, "argument", "seed"),
        (SEVERAL, {"seed": 1.5}, "argument", "seed"),
        (SEVERAL, {"device": "cpu\0"}, "argument", "no device"),
        ([gantry.Source(SEVERAL[0])], {}, "argument", "holds text or bytes"),
        (SEVERAL[:2], {}, "link", "weight"),
    ],
)
def test_failures(inputs, options, code, message):
    with pytest.raises(gantry.Error, match=message) as caught:
        gantry.load(*inputs, **options)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda program: gantry.Program("kernels.cu"), r"comes from gantry\.load"),
        (lambda program: gantry.Kernel("kernels.cu", "saxpy"), "comes from a program"),
        (lambda program: program["apply"].resident_blocks(-1), "threads is a whole number.*not -1"),
        (lambda program: program["apply"].resident_blocks(32, -1), "shared is a whole number.*not -1"),
        (lambda program: program["apply"].forall(1, timeout="1"), "a timeout is.*not '1'"),
        (lambda program: program.variable("weights").write(np.ones(1, "f4"), 2**62), "an offset"),
        (lambda program: gantry.Event().seconds_since(0.0), "no event"),
    ],
)
def test_mistakes_are_argument_errors(state, mistake, message):
    with pytest.raises(gantry.ArgumentError, match=message):
        mistake(state)


def test_paths_and_sources_need_not_be_utf8(tmp_path):
    text = b"// caf\xe9\n__global__ void k() {}"
    path = tmp_path / os.fsdecode("é 😀 ".encode() + b"\xe9.cu")
    path.write_bytes(text)
    for given in path, gantry.Source(text.decode(errors="surrogateescape")):
        assert [kernel.name for kernel in gantry.inspect(given).kernels] == ["k"]


def test_an_error_has_its_place_and_pickles():
    with pytest.raises(gantry.CompileError) as caught:
        gantry.load(gantry.Source("__global__ void k() {\n  nonsense();\n}", "mine.cu"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), str(error)) == (gantry.CompileError, str(caught.value))
    assert (Path(error.file).name, error.line) == ("mine.cu", 2)
    assert "nonsense" in error.message


def test_inspect():
    contents = gantry.inspect(Path(__file__).with_name("kernels.cu"))
    kernels = {kernel.name: kernel for kernel in contents.kernels}
    described = [(each.name, each.type.name, each.offset) for each in kernels["saxpy"].parameters]
    assert described == [("a", "float", 0), ("x", "const float *", 8), ("y", "float *", 16), ("n", "int", 24)]
    assert kernels["is_null"].parameters[1].type.target.fields[0].type.kind == "pointer"
    assert [code.kind for code in contents.codes] == ["ptx"]
    assert "blend" in [need.name for need in gantry.inspect(EXAMPLES / "multi-ptx/kernel.cu").needs]


def test_a_long_chain_of_types_is_described():
    links = 50_000  # more than a stack has room for, at one call for each
    structs = "".join(f"struct S{i + 1} {{ S{i} *next; }};" for i in range(links))
    prototype = f"struct S0 {{ int last; }}; {structs} void ramp(int n, S{links} *out)"
    (kernel,) = gantry.inspect(EXAMPLES / "old-ptx/ramp.ptx", prototypes=prototype).kernels
    member = kernel.parameters[1]
    for _ in range(links + 1):
        (member,) = member.type.target.fields
    assert member.name == "last"


def test_link(tmp_path):
    gantry.link(*SEVERAL, output=tmp_path / "all.fatbin")
    assert list(gantry.load((tmp_path / "all.fatbin").read_bytes())) == ["mix"]


def test_functions(state):
    values = np.array([2, 3], np.float32)
    state["apply"][1, 2](values, state.function("negate"))
    assert values.tolist() == [-2, -3]
    state["apply"][1, 2](values, state.variable("chosen"))
    assert values.tolist() == [4, 9]


def test_variables(state):
    weights, values = state.variable("weights"), np.full(4, 2, np.float32)
    assert weights.get().tolist() == [1, 2, 3, 4]
    assert state.variable("range").get()["step"] == 0.5
    weights.set([4, 3, 2, 1])
    weights.write(np.array([7], np.float32), offset=3)
    state.variable("range").set({"first": 5, "step": 1})
    state.variable("chosen").set(state.function("negate"))
    state.variable("offsets").set(gantry.to_device([100] * 4, "f4"))
    state["weigh"][1, 4](values)
    assert values.tolist() == [92, 94, 96, 86]
    assert state.variable("launches").get() == 5
    weights.set(np.ones(4, np.float32))
    assert weights.get("u4").tolist() == [0x3F800000] * 4


@pytest.mark.parametrize(
    ("name", "value"),
    [("launches", 0.5), ("weights", [1, 2]), ("weights", np.ones(4, np.int32)), ("offsets", np.ones(4, np.float32))],
)
def test_a_wrong_value_leaves_a_variable_alone(state, name, value):
    variable = state.variable(name)
    before = variable.get().tolist()
    with pytest.raises(gantry.ArgumentError):
        variable.set(value)
    assert variable.get().tolist() == before


def test_devices():
    cpu = gantry.Device("cpu")
    assert (cpu.name, cpu.kind, cpu.architecture, gantry.devices()[-1]) == ("cpu", "cpu", 90, "cpu")
    assert cpu is gantry.Device("cpu") is pickle.loads(pickle.dumps(cpu))
    assert {each.topic: each.health for each in gantry.doctor()}["cpu"] == "ok"
    seeded = gantry.Device("cpu", seed=3)
    try:
        gantry.set_default_device(seeded)
        assert gantry.zeros(1, "f4").device is seeded
    finally:
        gantry.set_default_device(None)
    assert gantry.Device() is not seeded
