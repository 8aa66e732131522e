"""Makes each target's first inputs, from the tables of the tests and from the files that their build made."""

import ast
import codecs
import json
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
HEAD = b".version 9.0\n.target sm_90\n.address_size 64\n"
LITERAL = rb'"((?:[^"\\\n]|\\.)*)"'
Seeds = Iterator[bytes]


def files(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def strings(*tests: str) -> Seeds:
    """Every string in these tests, with C's macros expanded and neighbouring literals joined."""
    for test in tests:
        if test.endswith(".py"):
            nodes = ast.walk(ast.parse((ROOT / test).read_text()))
            values = [node.value for node in nodes if isinstance(node, ast.Constant)]
            yield from (value.encode(errors="replace") for value in values if isinstance(value, str))
            continue
        text = output("clang-19", "-E", "-P", "-D_GNU_SOURCE", "-Iinclude", "-Isrc", "-Itests", test)
        for run in re.finditer(rb"'(?:[^'\\\n]|\\.)'|(?:" + LITERAL + rb"\s*)+", text):
            yield b"".join(codecs.escape_decode(part, "ignore")[0] for part in re.findall(LITERAL, run[0]))


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def forms() -> Seeds:
    """An instruction for each opcode, to which mutation adds modifiers from the dictionary."""
    kernel = HEAD + b".entry k() { .reg .pred p; .reg .b32 r; .reg .b64 d;\n%s.u32 r, r, r; }"
    for spelling in re.findall(rb'^OP\(\w+, "([^"]+)"', files("src/ptx/ops.def")[0], re.MULTILINE):
        yield kernel % spelling


def dictionary() -> bytes:
    """PTX's directives, modifiers, types and special registers, in libFuzzer's format."""
    words = set(re.findall(rb'"([.%][\w:]+)"', b"".join(files("src/ptx/*.c", "src/ptx/*.def"))))
    words |= {
        b"." + word for word in re.findall(rb'"([\w:]+)"', b"".join(files("src/ptx/mods.def", "src/ptx/types.def")))
    }
    return b"".join(b'"%s"\n' % word for word in sorted(words))


def ptx(_: Path) -> Seeds:
    yield from files("examples/**/*.ptx", "tests/**/*.ptx")
    yield (HEAD + b".entry k() { ret; }").decode().encode("utf-16")
    yield from forms()
    for text in strings("tests/ptx/errors.c", "tests/ptx/tree.c", "tests/ptx/robustness.c", "tests/link/text.c"):
        if b".version" in text:
            yield text


def link(_: Path) -> Seeds:
    units = [text for text in strings("tests/link/programs.c", "tests/link/errors.c") if b".version" in text]
    for i in range(len(units)):
        yield bytes([i % 32]) + b"\f".join(units[i : i + 2])


def image(build: Path) -> Seeds:
    text = HEAD + b".visible .entry ask() { ret; }\n"
    yield b"!<arch>\n" + b"m.ptx/".ljust(48) + str(len(text)).encode().ljust(10) + b"`\n" + text
    # nvcc's objects hold names that differ from build to build, so these are made from its fatbins.
    wrapper, member, library = (build / "fuzz" / name for name in ("wrapper.s", "a_long_member_name.o", "wrapper.a"))
    for path in sorted(build.glob("tests/data/*/*.cubin")):
        yield path.read_bytes()
    for path in sorted(build.glob("tests/data/*/*.fatbin")):
        wrapper.write_bytes(b".section __nv_relfatbin\n.byte " + ",".join(map(str, path.read_bytes())).encode() + b"\n")
        output("as", wrapper, "-o", member)
        output("ar", "rcD", library, member)
        yield from (made.read_bytes() for made in (path, member, library))


def saved(build: Path) -> Seeds:
    def string(text: bytes) -> bytes:
        return struct.pack("<Q", len(text)) + text + b"\0"

    start = struct.pack("<5Q", 0, 0, 0, 0, 1) + string(b"k") + struct.pack("<4Q", 0, 0, 0, 1) + string(b"a")
    yield start + string(next(image(build))) + bytes(24)
    yield start + string(b"__global__ void k() {}") + struct.pack("<4Q", 0, 0, 1, 75) + string(HEAD) + string(b"")


def signature(_: Path) -> Seeds:
    texts = list(strings("tests/api/parsing.c", "tests/api/signatures.c"))
    notes = b"".join(text for text in texts if b"\t" in text)
    module = HEAD + b".global .u32 v[4];\n.entry %s(.param .u64 a, .param .align 4 .b8 b[8]) { ret; }\n"
    for i, text in enumerate(texts):
        name = text if text.startswith(b"_Z") else (b"k", b"_Z1kPKf6float2", b"_Z1kIfEvPT_N2ns4PairIS0_EE")[i % 3]
        yield b"\f".join((text, b"" if i % 4 else notes, text if b".version" in text else module % name))


def source(_: Path) -> Seeds:
    yield from files("examples/**/*.cu", "tests/cli/data/*.cu")
    yield from (text for text in strings("tests/api/parsing.c") if b"{" in text)


def argument(_: Path) -> Seeds:
    for text in strings("tests/cli/arguments.c", "tests/cli/commands.c"):
        yield b"\0" + text.replace(b"'", b"").replace(b" ", b"\n")


def array(_: Path) -> Seeds:
    for i, text in enumerate(strings("tests/cli/csv.c")):
        yield bytes([i % 2 * 2, i % 3 and i % 17]) + text
    for i, header in enumerate(text for text in strings("tests/cli/npy.c") if text.startswith(b"{")):
        for size in (2, 4, 6, 8):
            yield bytes([1, i % 17]) + b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(range(size))


def annotation(_: Path) -> Seeds:
    yield from strings("tests/stubs/parsers.c")
    for text in (*files("examples/**/*.h", "tests/s*/data/*.h"), *strings("tests/stubs/test_headers.py")):
        yield from re.findall(rb"/\*.*?\*/", text, re.DOTALL)


def library(build: Path) -> dict[str, Any]:
    """The description that the targets `request` and `supervisor` serve, which it also saves for them."""
    whole: dict[str, Any] = json.loads(output(build / "lib/gantry/gantry-header", "tests/stubs/data/kinds.h"))
    (build / "fuzz/kinds.json").write_text(json.dumps(whole))
    return whole


def description(build: Path) -> Seeds:
    whole = library(build)
    for function in whole["functions"]:
        structs = whole["structs"] if any(f'"{s["name"]}"' in json.dumps(function) for s in whole["structs"]) else []
        yield json.dumps({**whole, "structs": structs, "functions": [function]}).encode()


def config(_: Path) -> Seeds:
    yield from (text for text in strings("tests/service/test_settings.py") if b"version =" in text)
    for scope, key in re.findall(rb'SETTING\((\w+),[^"]*"([^"]+)"', files("src/service/server/settings.def")[0]):
        yield b"version = 1\n[%s]\n%s = 1\n" % (b"server" if scope == b"server" else b"service a", key)


def tensor(parameter: dict[str, Any], whole: dict[str, Any], binary: bool) -> tuple[dict[str, Any], bytes]:
    """An input whose numbers and dimensions are all 1."""
    kind, shape = parameter["type"], [1] * max(len(parameter["dimensions"]), 1)
    for record in (record for record in whole["structs"] if record["name"] == kind):
        kinds = {field["type"] for field in record["fields"]}
        kind = kinds.pop() if len(kinds) == 1 else "u8"
        shape.append(record["size"] * 8 // int(kind[1:]))
    bits = int(kind[1:]) if kind[1:].isdigit() else 8
    names = {"i": f"INT{bits}", "u": f"UINT{bits}", "f": f"FP{bits}", "b": "BOOL"}
    entry = {"name": parameter["name"], "datatype": names.get(kind[0], "BYTES"), "shape": shape}
    data = b"\1\0\0\0a" if kind == "string" else (1).to_bytes(bits // 8, "little") * shape[-1]
    if binary:
        return {**entry, "parameters": {"binary_data_size": len(data)}}, data
    return {**entry, "data": [{"string": "a", "bool": True}.get(kind, 1)] * shape[-1]}, b""


def request(build: Path) -> Seeds:
    whole = library(build)
    for index, function in enumerate(whole["functions"]):
        parameters = function["parameters"]
        outputs = [{"name": p["name"], "parameters": {"shape": "2,2"}} for p in parameters if p["direction"] != "in"]
        for binary in (False, True):
            inputs = [tensor(p, whole, binary) for p in parameters if p["direction"] != "out"]
            options = {"binary_data_output": binary, "grid": "2,2", "block": 1, "shared": 0}
            body = {"id": "a", "inputs": [entry for entry, _ in inputs], "outputs": outputs, "parameters": options}
            yield bytes([index, 0]) + json.dumps(body).encode() + b"\0" + b"".join(data for _, data in inputs)


def supervisor(build: Path) -> Seeds:
    def lines(path: str, note: object = "", body: object = None, token: str = "", answer: bytes = b"") -> bytes:
        text = json.dumps(body)
        headers = [token and f"Bearer {token}", "", token and "identity", token and str(len(text))]
        return (
            "\n".join([json.dumps(note), token, "POST" if body else "GET", path, *headers, text, ""]).encode() + answer
        )

    library(build)
    x = {"name": "x", "dtype": 12, "size": 8, "lanes": 2, "pointer": 1, "const": 0}
    kernels = [{"name": "greet", "parameters": [x, {**x, "name": "n", "pointer": 0}]}]
    refusal = {"code": 3, "line": 1, "column": 2, "file": "a.h", "message": "no", "fix": "yes"}
    paths = ["/metrics", "/v2", "/v2/health/live", "/v2/health/ready", "/v2/repository/index", "/v2/repository/a"]
    actions = ["", "/ready", "/interface", "/versions/1/ready"]
    for path in paths + [f"/v2/models/{model}{action}" for model in ("kinds", "kinds.greet") for action in actions]:
        yield lines(path, refusal, "index" in path)
        yield lines(path, kernels, token="s3cret")

    infer = "/v2/models/kinds.greet/infer"
    pairs = {"inputs": [{"name": name, "datatype": "FP32", "shape": [1, 2], "data": [1, 2]} for name in "xn"]}
    yield lines(infer, kernels, pairs, "s3cret")
    greeting = {"inputs": [{"name": "name", "datatype": "BYTES", "shape": [1], "data": ["a"]}]}
    for kind in range(8):
        yield lines(infer, body=greeting, answer=struct.pack("<BQQq", 0, 0, kind, 3) + b"why")
        yield lines(infer, body=greeting, answer=struct.pack("<BIIiI2Q", 1, kind, kind, 0, 1, 8, 16))
    binary = {**greeting, "parameters": {"binary_data_output": True}}
    yield lines(infer, body=binary, answer=struct.pack("<BQQq", 0, 0, 0, 1 << 20))


def reply(_: Path) -> Seeds:
    endpoints = [b"127.0.0.1:8000", b"https://[::1]/", b"http://a.example:1"]
    for i, string in enumerate((b"", b"\2\0\0\0ab")):
        outputs = [
            {"name": name, "datatype": datatype, "shape": [1], "parameters": {"binary_data_size": size}}
            for name, datatype, size in (("x", "FP32", 8), ("return", "BYTES", len(string)))
        ]
        text = json.dumps({"id": 'a]"', "outputs": outputs}, indent=i or None).encode()
        body = text + bytes(8) + string
        head = b"HTTP/1.1 200 OK\r\nInference-Header-Content-Length: %d\r\n" % len(text)
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))
        answers = [
            head + b"Content-Length: %d\r\n\r\n" % len(body) + body,
            b"HTTP/1.1 100 Continue\r\n\r\n" + head + b"Transfer-Encoding: chunked\r\n\r\n" + chunks,
            b'HTTP/1.0 503 Busy\nGantry-Ran: no\nConnection: close\n\n{"error": "a \\"b\\"\\n\\u0001"}',
        ]
        for endpoint, answer in zip(endpoints, answers, strict=True):
            yield bytes([7 * i]) + endpoint + b"\n" + answer


OF_THE_LIBRARY = ptx, link, image, saved, signature, source, argument, array
OF_THE_SERVICE = annotation, description, config, request, supervisor, reply
TARGETS = {make.__name__: make for make in OF_THE_LIBRARY + OF_THE_SERVICE}
