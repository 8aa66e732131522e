"""What the tests of clients share. Every address in them is that of a socket which they opened."""

import contextlib
import http.server
import json
import os
import shlex
import shutil
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

import pytest
from serving import GANTRY

DATA = Path(__file__).resolve().parent / "data"
CFLAGS = ["-Wall", "-Wextra", "-Werror", *shlex.split(os.environ.get("STUB_FLAGS", ""))]


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"there is no {program}")


def run(*words, status=0, cwd=None, **variables):
    words = [str(word) for word in words]
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=120, cwd=cwd, env=os.environ | variables, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def gantry(*words, **options):
    return run(GANTRY, *words, **options)


def link(program, source, folder, library, *flags):
    run("cc", *CFLAGS, *flags, source, "-o", program, f"-L{folder}", f"-l{library}", f"-Wl,-rpath,{folder}", "-pthread")
    return program


@contextlib.contextmanager
def started(*words, **options):
    with subprocess.Popen([str(word) for word in words], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def closed_port():
    """An address that refuses connections, and that nothing else can take."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


class MockHandler(http.server.BaseHTTPRequestHandler):
    """Stands for kinds.bump, and then misbehaves as its server's `manner` says."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()
        self.close_connection = True

    def do_GET(self):
        self.reply(200, self.server.description)

    def do_POST(self):
        manner = self.server.manner
        self.server.manner = getattr(self.server, "next_manner", manner)
        if manner == "resets early":
            return self.reset()
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self.client_address)
        if manner == "resets":
            return self.reset()
        if manner in ("400", "404", "500", "503"):
            return self.reply(int(manner), b'{"error": "a \\"mock\\" refusal"}')
        if manner in ("nests", "nests an error"):
            return self.reply(200 if manner == "nests" else 500, b"[" * 100_000)
        if manner == "busy":
            return self.reply(503, b'{"error": "busy"}', Gantry_Ran="no")
        self.close_connection = manner not in ("works", "chunks")
        if manner == "hangs":
            self.rfile.read(1)
        if manner in ("trickles", "floods"):
            return self.go_on(manner)
        if manner == "babbles":
            self.wfile.write(b"SSH-2.0\r\n\r\n")
        if manner not in ("closes", "hangs", "babbles"):
            tensors = body[int(self.headers["Inference-Header-Content-Length"]) :]
            self.answer(manner, tensors[:-8] if body.index(b'"bytes"') < body.index(b'"size"') else tensors[8:])

    def go_on(self, manner):
        """Until the client hangs up, or for a minute."""
        end = time.monotonic() + 60
        self.reply(200, b"", Content_Length=None, Transfer_Encoding="chunked")
        while time.monotonic() < end:
            self.wfile.write(b"1\r\n \r\n" * (1 if manner == "trickles" else 10_000))
            time.sleep(0.05 if manner == "trickles" else 0)

    def answer(self, manner, given):
        data = given.translate(bytes([*range(1, 256), 0]))[: -1 if manner == "is short" else None]
        output = {"name": "bytes", "datatype": "INT8" if manner == "is mistyped" else "UINT8", "shape": [len(data)]}
        outputs = [] if manner == "omits" else [output | {"parameters": {"binary_data_size": len(data)}}]
        head = json.dumps({"model_name": 'a]}"', "outputs": outputs}, indent=1).encode()
        body, headers = head + data, {"Inference_Header_Content_Length": len(head)}
        if manner == "chunks":
            body = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))
            headers |= {"Content_Length": None, "Transfer_Encoding": "chunked"}
        if manner == "is cut off":
            body, headers = body[:-1], headers | {"Content_Length": len(body)}
        if manner == "boasts":
            headers["Content_Length"] = 10**17
        self.reply(200, body, **headers)


@contextlib.contextmanager
def mock(manner, description=b""):
    """Its `requests` has the client's address for each whole POST. A GET gets the description."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), MockHandler) as server:
        server.manner, server.requests, server.block_on_close = manner, [], False
        server.description = description
        server.address = f"127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
