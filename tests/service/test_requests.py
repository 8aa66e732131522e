"""The protocol: what is answered, and what is refused before the library runs."""

import contextlib
import json
import math
import struct

import pytest
from serving import Reply, Server, binary, eventually, finish, ints, strings, tensor

LIMIT = 4 << 20


@pytest.fixture(scope="module")
def server(faulty):
    with Server(*faulty, "--max-request", "4M", "--queue", "2") as server:
        yield server
        assert server.status()["restarts"] == 0


def scale(x=None, by=None, rows=2, cols=3):
    x = x or tensor("x", "FP64", [1, 2, 3, 4, 5, 6], [2, 3])
    return [x, by or tensor("by", "FP32", 0.5), *ints(rows=rows, cols=cols)]


def cube(*values):
    return [tensor(name, "INT64", value) for name, value in zip("abcd", values, strict=True)]


def copy(size):
    return [binary("x", "UINT8", [size], size), tensor("n", "INT64", size)]


def test_json_reply(server):
    assert server.call("faulty.scale", scale(), id='a "b"\n').json == {
        "model_name": "faulty.scale",
        "model_version": "1",
        "id": 'a "b"\n',
        "outputs": [
            {"name": "x", "datatype": "FP64", "shape": [2, 3], "data": [0.5, 1, 1.5, 2, 2.5, 3]},
            {"name": "return", "datatype": "FP64", "shape": [1], "data": [10.5]},
        ],
    }


@pytest.mark.parametrize("data, shape", [([[1, 2, 3], [4, 5, 6]], [2, 3]), ([1, 2, 3, 4, 5, 6], [6])])
def test_nested_data_and_flat_shape(server, data, shape):
    reply = server.call("faulty.scale/versions/1", scale(tensor("x", "FP64", data, shape)))
    assert reply.result == 10.5 and reply.json["outputs"][0]["shape"] == [2, 3]


def test_empty_array(server):
    assert server.call("faulty.scale", scale(tensor("x", "FP64", [], [0, 3]), rows=0)).outputs == {
        "x": [],
        "return": [0],
    }


def test_what_json_has_no_number_for(server):
    x = tensor("x", "FP64", ["nan", "inf", "-inf", -0.0, 5e-324, 0.1], [2, 3])
    got = server.call("faulty.scale", scale(x, tensor("by", "FP32", 1))).outputs["x"]
    assert got == ["nan", "inf", "-inf", 0, 5e-324, 0.1] and math.copysign(1, got[3]) == -1
    inputs = [tensor("negate", "BOOL", False), tensor("a", "INT8", -128), tensor("b", "UINT16", 127)]
    assert server.call("faulty.widths", [*inputs, tensor("c", "UINT64", str(2**64 - 1))]).result == 2**64 - 2


def test_binary_in_any_order_and_chosen_outputs(server):
    inputs = [binary("x", "FP64", [1, 2], 16), *ints(rows=1), binary("by", "FP32", [1], 4)]
    inputs.append(binary("cols", "INT32", [1], 4))
    outputs = [{"name": "return"}, {"name": "x", "parameters": {"binary_data": True}}]
    reply = server.call("faulty.scale", inputs, struct.pack("<2dfi", 1.5, 2, 4, 2), outputs=outputs)
    assert reply.json["outputs"] == [tensor("return", "FP64", 14), binary("x", "FP64", [1, 2], 16)]
    assert reply.body[reply.json_length :] == struct.pack("<2d", 6, 8)


@pytest.mark.parametrize("size", [0, 1, 4096, 100_003, LIMIT - 1000])
def test_binary_sizes(server, size):
    data = (bytes(range(251)) * (size // 251 + 1))[:size]
    reply = server.call("faulty.copy", copy(size), data, parameters={"binary_data_output": True})
    assert reply.status == 200 and reply.body[reply.json_length :] == data


def test_chunked_body(server):
    head = json.dumps({"inputs": copy(3)}).encode()
    chunks = iter([head[:9], head[9:] + b"\1", b"\2\3"])
    reply = server.post("faulty.copy", chunks, headers={"Inference-Header-Content-Length": str(len(head))})
    assert reply.outputs == {"y": [1, 2, 3]}
    assert server.post("faulty.scale", iter([json.dumps({"inputs": scale()}).encode()])).result == 10.5


def test_strings(server):
    assert server.call("faulty.rest", strings(text='x"é\\\n')).result == '"é\\\n'
    assert server.call("faulty.rest", strings(text="")).result == ""
    assert server.call("faulty.rest", [tensor("text", "BYTES", [])]).outputs == {"return": []}
    inputs = [binary("text", "BYTES", [1], 7)]
    reply = server.call("faulty.rest", inputs, b"\3\0\0\0a\xffc", parameters={"binary_data_output": True})
    assert reply.body[reply.json_length :] == b"\2\0\0\0\xffc"
    assert "more than 1048576 bytes" in server.call("faulty.rest", strings(text="x" * (2 << 20))).error(500, "failed")


def test_padding_is_cleared(server):
    given = tensor("in", "UINT8", list(struct.pack("bd", 5, 1.25)), [1, 16])
    assert bytes(server.call("faulty.pad", [given]).outputs["out"]) == struct.pack("bd", 5, 2.5)


@pytest.mark.parametrize("n", [5, 5000])
def test_nothing_of_an_earlier_call_shows(server, n):
    secret = 0x11111111
    with contextlib.closing(server.connect()) as one:
        assert server.call("faulty.copy", copy(40000), b"\x11" * 40000, connection=one).status == 200
        assert server.call("faulty.fill", ints(n=n, written=2), connection=one).outputs["y"] == [1, 2] + [0] * (n - 2)
        for at in (-1, 1):
            assert server.call("faulty.peek", ints(x=0, n=1, at=at), connection=one).result != secret


X = "x", "FP64"
BAD_CALLS = {
    "a shape against its size": ("scale", scale(rows=3), "x has the shape [2,3], but its dimensions [rows][cols] make"),
    "a transposed shape": ("scale", scale(rows=3, cols=2), "make it [3,2]"),
    "a wrong datatype": ("scale", scale(tensor("x", "FP32", [0] * 6, [2, 3])), "x has the datatype FP64, not FP32"),
    "too little data": ("scale", scale(tensor(*X, [0] * 5, [2, 3])), "holds 6 elements, but its data has 5"),
    "too much data": ("scale", scale(tensor(*X, [0] * 7, [2, 3])), "its data has 7"),
    "a vast shape": ("scale", scale(tensor(*X, [0], [1 << 40])), "more elements than its data has"),
    "an overflowing shape": ("scale", scale(tensor(*X, [0], [1 << 32, 1 << 32])), "the shape of x overflows"),
    "a negative extent": ("scale", scale(tensor(*X, [], [-1])), "not negative"),
    "too many axes": ("scale", scale(tensor(*X, [0], [1] * 10)), "up to 9 extents"),
    "text for a number": ("scale", scale(by=tensor("by", "FP32", "x")), "'x' is not a number"),
    "null for a number": ("scale", scale(by=tensor("by", "FP32", [None])), "by: element 0: it is not a number"),
    "two for a scalar": ("scale", scale(by=tensor("by", "FP32", [1, 2])), "by has the shape [2], but must have [1]"),
    "a float too large": ("scale", scale(by=tensor("by", "FP32", 1e39)), "by: element 0"),
    "a fraction for an int": ("scale", scale(rows=1.5), "rows: element 0"),
    "an int too large": ("scale", scale(rows=1 << 31), "rows: element 0"),
    "an int beyond JSON": ("scale", scale(rows=1 << 64), "overflows"),
    "a missing input": ("scale", scale()[:3], "the input cols is missing"),
    "an input twice": ("scale", [*scale(), *ints(rows=2)], "rows is given twice"),
    "an unknown input": ("scale", [*scale(), *ints(row=2)], "no input named 'row'; the inputs are: x, by, rows, cols"),
    "an output as input": ("fill", ints(y=0, n=1, written=0), "no input named 'y'"),
    "an input that is no object": ("count", [7], "must be an object with a name"),
    "no data": ("fill", [{"name": "n", "datatype": "INT32", "shape": [1]}], "n needs either data"),
    "a negative size": ("fill", ints(n=-1, written=0), "negative"),
    "overflowing dimensions": ("cube", cube(1 << 32, 1 << 32, 1, 1), "overflow"),
    "overflowing bytes": ("cube", cube(1 << 61, 1, 1, 1), "overflow"),
    "a division by zero": ("cube", cube(1, 1, 1, 0), "divides by zero"),
    "a NUL in a string": ("rest", strings(text="a\0b"), "without a NUL"),
    "two strings": ("rest", [tensor("text", "BYTES", ["a", "b"])], "is one string"),
}
TRUTH = [tensor("a", "INT8", 0), tensor("b", "UINT16", 0), tensor("c", "UINT64", 0), binary("negate", "BOOL", [1], 1)]
BAD_BINARY = {
    "too few bytes": ("copy", copy(4), b"123", "add up to 4 bytes, but 3 follow"),
    "too many bytes": ("copy", copy(4), b"12345", "add up to 4 bytes, but 5 follow"),
    "a size against its shape": ("copy", [binary("x", "UINT8", [4], 3)], b"123", "takes 4 bytes"),
    "a late size against its shape": ("copy", [copy(2)[0], binary("n", "INT64", [1], 8)], bytes(10), "make it [0]"),
    "a string's length": ("rest", [binary("text", "BYTES", [1], 5)], b"\xff\xff\xff\xffa", "does not agree"),
    "a string without a length": ("rest", [binary("text", "BYTES", [1], 2)], b"ab", "does not fit"),
    "a truth of 2": ("widths", TRUTH, b"\2", "neither 0 nor 1"),
}
BAD_BODIES = {
    "nothing": b"",
    "no JSON": b"\xff\0",
    "cut short": b'{"inputs": [',
    "deep lists": b"[" * 200_000,
    "deep objects": b'{"inputs": [], "a": ' + b'{"a":' * 5000 + b"0" + b"}" * 5001,
    "a list": b"[]",
    "inputs that are no list": b'{"inputs": 3}',
    "a key twice": b'{"inputs": [], "inputs": []}',
    "an unknown output": b'{"outputs": [{"name": "y"}]}',
    "an output twice": b'{"outputs": [{"name": "return"}, {"name": "return"}]}',
    "a switch that is a number": b'{"parameters": {"binary_data_output": 1}}',
    "shared memory": b'{"outputs": [{"name": "return", "parameters": {"shared_memory_region": "/etc/passwd"}}]}',
}


@pytest.mark.parametrize("case", BAD_CALLS)
def test_bad_call(server, case):
    function, inputs, words = BAD_CALLS[case]
    error = server.call(f"faulty.{function}", inputs).error(400, "bad-request")
    assert error.startswith(f"faulty.{function}: ") and words in error


@pytest.mark.parametrize("case", BAD_BINARY)
def test_bad_binary(server, case):
    function, inputs, tail, words = BAD_BINARY[case]
    assert words in server.call(f"faulty.{function}", inputs, tail).error(400, "bad-request")


@pytest.mark.parametrize("case", BAD_BODIES)
def test_bad_body_never_reaches_the_library(server, case):
    before = server.call("faulty.count").result
    server.post("faulty.count", BAD_BODIES[case]).error(400, "bad-request")
    assert server.call("faulty.count").result == before + 1


@pytest.mark.parametrize("length", ["3", "0", "-1", "x", "9" * 30])
def test_bad_json_length(server, length):
    server.post("faulty.count", b"{}", headers={"Inference-Header-Content-Length": length}).error(400, "bad-request")


def test_other_refusals(server):
    assert "the service has faulty.copy, " in server.call("faulty.cop").error(404, "not-found")
    for model in "other.copy", "faulty", "faulty.count/versions/2", "..%2F..%2Flibc.so.6", "%ff.%22":
        server.call(model).error(404, "not-found")
    server.get("/").error(404, "not-found")
    reply = server.get("/v2/models/faulty.count/infer")
    assert reply.error(405, "method") and reply.headers["Allow"] == "POST"
    server.call("faulty.count", headers={"Content-Encoding": "gzip"}).error(415, "encoding")
    server.call("faulty.count", headers={"Origin": "null"}).error(403, "forbidden")
    server.request("POST", "/v2/repository/models/faulty/load", b"{}").error(403, "forbidden")


def test_too_large_is_refused_before_the_body(server):
    assert str(LIMIT) in finish(server.begin("faulty.copy", f"Content-Length: {LIMIT + 1}")).error(413, "too-large")


def test_too_large_reaches_a_client_that_sends_it_all_first(server):
    server.call("faulty.copy", copy(8 * LIMIT), bytes(8 * LIMIT)).error(413, "too-large")


def test_too_large_in_chunks_is_refused_before_they_end(server):
    chunk = b"100000\r\n" + b" " * 0x100000 + b"\r\n"
    finish(server.begin("faulty.copy", "Transfer-Encoding: chunked", body=5 * chunk)).error(413, "too-large")


def test_too_large_outputs(server):
    assert "outputs" in server.call("faulty.cube", cube(1 << 20, 1 << 20, 1, 1)).error(413, "too-large")


def test_full_queue(server, tmp_path):
    running = server.occupy(tmp_path / "gate")
    before = []
    for count in 1, 2:
        before.append(server.send("faulty.count", []))
        eventually(lambda count=count: server.status()["queued"] == count)
    assert "the queue is full" in server.call("faulty.count").error(503, "busy")
    finish(server.begin("faulty.copy", f"Content-Length: {LIMIT}")).error(503, "busy")
    assert server.get("/v2/health/ready").status == 200
    (tmp_path / "gate").touch()
    assert finish(running).status == 200
    first, second = (finish(connection).result for connection in before)
    assert server.call("faulty.count").result == second + 1 == first + 2


def test_a_call_whose_client_has_left_does_not_run(server, tmp_path):
    before = server.call("faulty.count").result
    running = server.occupy(tmp_path / "gate")
    with server.send("faulty.count", []):
        eventually(lambda: server.status()["queued"])
    (tmp_path / "gate").touch()
    assert finish(running).status == 200
    assert server.call("faulty.count").result == before + 1


def test_slow_clients_hold_neither_worker_nor_queue(server):
    size = LIMIT - 1000
    head = json.dumps({"inputs": copy(size), "parameters": {"binary_data_output": True}}).encode()
    headers = f"Content-Length: {len(head) + size}", f"Inference-Header-Content-Length: {len(head)}"
    senders = [server.begin("faulty.copy", *headers, body=head + b"a") for _ in range(8)]
    reader = server.begin("faulty.copy", *headers, body=head + b"b" * size)
    assert reader.recv(1, 2) == b"H"  # MSG_PEEK
    assert server.call("faulty.count").status == 200
    senders[0].sendall(b"a" * (size - 1))
    assert Reply.from_socket(senders[0]).body.endswith(b"a" * size) and finish(reader).body.endswith(b"b" * size)
    for sender in senders:
        sender.close()
    eventually(lambda: b"gantry_buffered_bytes 0\n" in server.get("/metrics").body)


def test_memory_limit_and_idle_connections(faulty):
    with Server(*faulty, "--max-buffered", "1M", "--idle-timeout", "1") as server:
        server.call("faulty.fill", ints(n=1 << 20, written=0)).error(413, "too-large")
        # Of two texts of 44 kB, the first makes a tree of 11,000 hash tables.
        assert "max-buffered" in server.call("faulty.count", more=[{}] * 11_000).error(413, "too-large")
        assert server.call("faulty.count", more="x" * 44_000).status == 200
        with server.begin("faulty.count", "Content-Length: 1000000", body=b" " * 900_000) as silent:
            eventually(lambda: b"gantry_buffered_bytes 900000\n" in server.get("/metrics").body)
            assert "max-buffered" in server.call("faulty.fill", ints(n=10_000, written=0)).error(503, "busy")
            assert silent.recv(1) == b""
        eventually(lambda: server.call("faulty.fill", ints(n=10_000, written=0)).status == 200)


def test_a_long_call_is_not_an_idle_connection(faulty, tmp_path):
    with Server(*faulty, "--idle-timeout", "1") as server:
        running = server.occupy(tmp_path / "gate")
        for _ in range(2):
            with server.begin("faulty.count", "Content-Length: 2") as silent:
                assert silent.recv(1) == b""
        (tmp_path / "gate").touch()
        assert finish(running).status == 200


def test_metadata(server):
    assert server.get("/v2").json["extensions"] == ["binary_tensor_data"]
    assert server.get("/v2/models/faulty.fill").json == {
        "name": "faulty.fill",
        "versions": ["1"],
        "platform": "gantry_library",
        "inputs": [{"name": name, "datatype": "INT32", "shape": [1]} for name in ("n", "written")],
        "outputs": [{"name": "y", "datatype": "INT32", "shape": [-1]}],
    }
    assert server.get("/v2/models/faulty/interface").json["functions"][0]["name"] == "copy"
    for path in "health/live", "health/ready", "models/faulty/ready", "models/faulty.fill/versions/1/ready":
        assert server.get(f"/v2/{path}").status == 200
    for path in "models/other/ready", "models/faulty.other/ready", "models/faulty.other":
        assert server.get(f"/v2/{path}").status == 404
