"""Devices, CUDA's errors, the checker, and kernels served directly."""

import os

import pytest
from serving import ANY_PORT, BUILD, DATA, EXAMPLE, Server, built, eventually, finish, gantry, ints, strings, tensor

SAXPY = [tensor("a", "FP32", 2), tensor("x", "FP32", [1, 2, 3]), tensor("y", "FP32", [10, 20, 30]), *ints(n=3)]


@pytest.fixture
def careless():
    return built("libcareless.so"), DATA / "careless.h"


@pytest.fixture(scope="module")
def kernels():
    with Server(DATA / "kernels.cu") as server:
        yield server


def store_at(index):
    return [*ints(base=0), tensor("index", "INT64", index)]


def test_static_runtime_is_refused_on_the_cpu():
    done = gantry("serve", built("static/libvecmath.so"), EXAMPLE / "vecmath.h", *ANY_PORT, "--device", "cpu", status=6)
    assert "static CUDA runtime" in done.stderr and "nvcc -cudart shared" in done.stderr


def test_workers_are_spread_over_gpus(faulty, tmp_path):
    """A stand-in for NVIDIA's driver shows two GPUs."""
    folders = filter(None, [str(BUILD / "tests/data/api/twin"), os.environ.get("LD_LIBRARY_PATH")])
    two_gpus = {"LD_LIBRARY_PATH": ":".join(folders), "CUDA_VISIBLE_DEVICES": "3,5"}
    with Server(*faulty[:2], "--device", "gpu:all", "--workers", "4", environment=two_gpus) as server:

        def visible():
            return server.call("faulty.variable", strings(name="CUDA_VISIBLE_DEVICES")).result

        assert [process["device"] for process in server.status()["processes"]] == ["gpu:0", "gpu:1"] * 2
        assert visible() == "3"
        running = server.occupy(tmp_path / "gate")
        assert visible() == "5"
        (tmp_path / "gate").touch()
        assert finish(running).status == 200
    with Server(*faulty[:2], "--device", "gpu:1,gpu:0", environment=two_gpus) as server:
        assert [process["device"] for process in server.status()["processes"]] == ["gpu:1", "gpu:0"]
    for words in ["--device", "gpu:0,gpu:2"], ["--device", "gpu", "--check"]:
        gantry("serve", *faulty[:2], *ANY_PORT, *words, status=6, env={**os.environ, **two_gpus})


def test_ignored_error(careless):
    with Server(*careless) as server:
        error = server.call("careless.race", ints(threads=5000)).error(500, "cuda")
        assert error.startswith("careless.race: the library ignored the CUDA error cudaErrorInvalid")
        assert (
            server.call("careless.race", ints(threads=64)).result == 64 and server.status("careless")["restarts"] == 0
        )
    with Server(*careless, "--allow-cuda-errors") as server:
        assert server.call("careless.race", ints(threads=5000)).result == 5000
        server.call("careless.abandon", ints(elsewhere=0)).error(500, "cuda")


def test_checker_on_a_library(careless):
    with Server(*careless, "--device", "cpu", "--check") as server:
        error = server.call("careless.race", ints(threads=64)).error(500, "check")
        assert "careless.cu:7" in error and "race" in error.removeprefix("careless.race")
        assert server.call("careless.race", ints(threads=1)).result == 1 and server.status("careless")["restarts"] == 0


def test_checker_on_kernels():
    with Server(DATA / "kernels.cu", "--device", "cpu", "--check") as server:
        assert "kernels.cu:17" in server.call("kernels.store_at", store_at(1)).error(500, "check")
        assert server.call("kernels.store_at", store_at(0)).status == 200


def test_kernel(kernels):
    assert kernels.call("kernels.saxpy", SAXPY, parameters={"grid": 2, "block": "2"}).outputs == {"y": [12, 24, 36]}
    assert kernels.call("kernels.saxpy", SAXPY).outputs == {"y": [12, 20, 30]}


def test_kernel_with_vectors_shared_memory_and_an_output_of_zeros(kernels):
    reply = kernels.call(
        "kernels.indices",
        [tensor("origin", "INT32", [10, 20], [1, 2])],
        parameters={"block": "2,2", "shared": 32},
        outputs=[{"name": "out", "parameters": {"shape": "5,2"}}],
    )
    assert reply.json["outputs"] == [tensor("out", "INT32", [10, 20, 11, 20, 10, 21, 11, 21, 0, 0], [5, 2])]


def test_kernel_metadata(kernels):
    metadata = kernels.get("/v2/models/kernels.indices").json
    out = {"name": "out", "datatype": "INT32", "shape": [-1, 2]}
    assert metadata["inputs"] == [out, {"name": "origin", "datatype": "INT32", "shape": [1, 2]}]
    assert metadata["outputs"] == [out] and metadata["platform"] == "gantry_kernel"
    kernels.get("/v2/models/kernels.chase").error(404, "not-found")


@pytest.mark.parametrize(
    "parameters", [{"block": 5000}, {"grid": 0}, {"grid": "1,1,1,1"}, {"shared": -1}, {"shared": 1 << 40}]
)
def test_bad_launch(kernels, parameters):
    kernels.call("kernels.saxpy", SAXPY, parameters=parameters).error(400, "bad-request")


def test_kernel_fault(kernels):
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in kernels.call("kernels.store_at", store_at(1 << 44)).error(500, "cuda")
    assert kernels.call("kernels.store_at", store_at(0)).status == 200 and kernels.status("kernels")["restarts"] == 1


def test_chosen_kernels_and_a_timeout():
    with Server(DATA / "kernels.cu", "-k", "twice<double>", "-k", "spin", "--name", "k", "--timeout", "2") as server:
        assert "timed out" in server.call("k.spin", ints(flag=0)).error(504, "timeout")
        # On a busy machine a worker's first launch may itself run out of that time.
        double = "k.twice%3Cdouble%3E", [tensor("x", "FP64", 1.5)]
        assert eventually(lambda: (reply := server.call(*double)).status != 504 and reply).outputs == {"x": [3]}
        server.call("k.saxpy", SAXPY).error(404, "not-found")


def test_kernels_that_cannot_be_served(tmp_path):
    on_cpu = *ANY_PORT, "--device", "cpu"
    assert "holds an address" in gantry("serve", DATA / "kernels.cu", "-k", "chase", *on_cpu, status=6).stderr
    (tmp_path / "bad.cu").write_text("__global__ void k() { nothing; }\n")
    assert "bad.cu" in gantry("serve", tmp_path / "bad.cu", *on_cpu, status=4).stderr
    (tmp_path / "bare.ptx").write_text(
        ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry seven(.param .u64 p) {\n"
        ".reg .u64 a;\nld.param.u64 a, [p];\nst.u32 [a], 7;\nret;\n}\n"
    )
    assert "--prototype" in gantry("serve", tmp_path / "bare.ptx", *on_cpu, status=6).stderr
    with Server(tmp_path / "bare.ptx", "--prototype", "int *out") as server:
        assert server.call("bare.seven", ints(out=0)).outputs == {"out": [7]}
