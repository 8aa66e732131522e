"""Clients that know nothing of gantry: curl, NVIDIA's tritonclient, and Prometheus's parser."""

import json
import shutil
import subprocess

import pytest
from serving import EXAMPLE, PATIENCE, Server, built, ints, strings, tensor


@pytest.fixture(scope="module")
def server():
    with Server(built("libvecmath.so"), EXAMPLE / "vecmath.h", "--workers", "2") as server:
        yield server


@pytest.fixture
def triton():
    return pytest.importorskip("tritonclient.http")


@pytest.fixture
def client(server, triton):
    with triton.InferenceServerClient(server.address, network_timeout=PATIENCE, concurrency=4) as client:
        yield client


@pytest.fixture
def inputs_of(triton):
    import numpy
    from tritonclient.utils import triton_to_np_dtype

    def inputs_of(is_binary=True, **tensors):
        inputs = []
        for name, (datatype, values) in tensors.items():
            array = numpy.array(values, triton_to_np_dtype(datatype), ndmin=1)
            inputs.append(triton.InferInput(name, array.shape, datatype).set_data_from_numpy(array, is_binary))
        return inputs

    return inputs_of


def curl(server, model, inputs):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    command = [
        "curl",
        "-s",
        "--noproxy",
        "*",
        "-w",
        "\n%{http_code}",
        "-d",
        "@-",
        f"{server.url}/v2/models/{model}/infer",
    ]
    text = subprocess.check_output(command, input=json.dumps({"inputs": inputs}), text=True, timeout=PATIENCE)
    body, status = text.splitlines()
    return int(status), json.loads(body)


@pytest.mark.parametrize("rows", [2, 200_000])
def test_curl(server, rows):
    """curl asks with `Expect: 100-continue` before it sends the larger."""
    matrix = tensor("matrix", "FP64", [1, 2, 3, 4, 5, 6] * (rows // 2), [rows, 3])
    status, reply = curl(server, "vecmath.rowSums", [matrix, *ints(rows=rows, cols=3)])
    assert status == 200 and [output["data"] for output in reply["outputs"]] == [[6, 15] * (rows // 2), [rows]]


def test_curl_sees_a_fault(server):
    status, reply = curl(server, "vecmath.misbehave", ints(how=1))
    assert status == 500 and "SIGSEGV" in reply["error"]


def test_tritonclient_health_and_metadata(client):
    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("vecmath.scaleAdd", "1")
    assert not client.is_model_ready("vecmath.other")
    assert client.get_server_metadata()["name"] == "gantry"
    assert [one["shape"] for one in client.get_model_metadata("vecmath.rowSums")["inputs"]] == [[-1, -1], [1], [1]]
    assert [model["name"] for model in client.get_model_repository_index()] == [
        f"vecmath.{name}" for name in ("scaleAdd", "rowSums", "misbehave")
    ]


@pytest.mark.parametrize("is_binary", [True, False])
def test_tritonclient(triton, client, inputs_of, is_binary):
    n = 100_000
    inputs = inputs_of(is_binary, a=("FP32", 0.5), x=("FP32", range(n)), y=("FP32", [1] * n), n=("INT32", n))
    result = client.infer("vecmath.scaleAdd", inputs, outputs=[triton.InferRequestedOutput("y", is_binary)])
    assert result.as_numpy("y").tolist() == [1 + i / 2 for i in range(n)]


def test_tritonclient_at_once(client, inputs_of):
    def start(value):
        inputs = inputs_of(matrix=("FP64", [[value, 1], [2, 3]]), rows=("INT32", 2), cols=("INT32", 2))
        return client.async_infer("vecmath.rowSums", inputs, request_id=str(value))

    for value, pending in [(value, start(value)) for value in range(8)]:
        result = pending.get_result()
        assert result.as_numpy("sums").tolist() == [value + 1, 5] and result.as_numpy("return").tolist() == [2]
        assert result.get_response()["id"] == str(value)


def test_tritonclient_sees_a_fault_and_does_not_repeat_the_call(server, triton, client, inputs_of):
    def faults():
        return server.get("/metrics").body.decode().count('function="misbehave",outcome="exception"} 1\n')

    assert client.infer("vecmath.misbehave", inputs_of(how=("INT32", 0))).as_numpy("return").tolist() == [0]
    with pytest.raises(triton.InferenceServerException, match="vecmath.misbehave: .*thrown by the library"):
        client.infer("vecmath.misbehave", inputs_of(how=("INT32", 6)))
    assert client.infer("vecmath.misbehave", inputs_of(how=("INT32", 7))).as_numpy("return").tolist() == [7]
    assert faults() == 1


def test_metrics(faulty):
    parser = pytest.importorskip("prometheus_client.parser")
    with Server(*faulty) as server:
        server.call("faulty.fault", strings(name="null"))
        server.call("faulty.fault")
        server.call("faulty.fault", strings(name="none"))
        server.command("reload")
        server.call("faulty.fault", strings(name="none"))
        families = list(parser.text_string_to_metric_families(server.get("/metrics").body.decode()))
    samples = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert all(family.type != "unknown" and family.documentation for family in families)
    outcomes = {key[3]: value for key, value in samples.items() if key[:3] == ("gantry_calls_total", "faulty", "fault")}
    assert outcomes == {"ok": 2, "bad-request": 1, "signal": 1}
    assert samples["gantry_call_duration_seconds_bucket", "faulty", "fault", "+Inf"] == 3
    assert samples["gantry_call_duration_seconds_count", "faulty", "fault"] == 3
    for name in "gantry_worker_restarts_total", "gantry_workers", "gantry_service_ready":
        assert samples[name, "faulty"] == 1
