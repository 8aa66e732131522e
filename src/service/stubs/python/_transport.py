"""HTTP to a list of endpoints. A request goes to the next one only when it is certain that none has acted on it."""

from __future__ import annotations

import functools
import http.client
import io
import json
import os
import re
import select
import socket
import ssl
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

_CONNECT_SECONDS = 5.0
# Far less than any server waits: a close that crosses a request cannot be told from a crash during the call.
_KEPT_SECONDS = 2.0
_ENDPOINT = re.compile(r"(?:(https?)://)?(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?/?", re.ASCII)
_JSON_LENGTH = "Inference-Header-Content-Length"


class Error(Exception):
    """A remote call failed, and left its arguments as they were.

    `status` is HTTP's, or 0 where there was no reply. `may_have_run` is false only where the function was certainly
    not entered.
    """

    def __init__(self, message: str, function: str = "", status: int = 0, may_have_run: bool = True) -> None:
        super().__init__(message)
        self.function = function
        self.status = status
        self.may_have_run = may_have_run


@dataclass
class Reply:
    status: int  # 0 where there was none
    may_have_run: bool
    body: bytes  # or, with no status, what went wrong
    json_length: int = 0

    def explain(self) -> str:
        text = self.body.decode(errors="replace")
        if not self.status:
            return f": {text}" + (", and the call may have run" if self.may_have_run else "")
        try:
            text = json.loads(text)["error"]
        except (ValueError, KeyError, TypeError, RecursionError):
            text = text[:200]
        return f" answered {self.status}: {text}"


def _no_reply(problem: Exception, may_have_run: bool) -> Reply:
    return Reply(0, may_have_run, (getattr(problem, "strerror", None) or str(problem) or repr(problem)).encode())


def _seconds_left(deadline: float | None) -> float | None:
    if deadline is None:
        return None
    return max(deadline - time.monotonic(), 1e-6)


class _Endpoint:
    def __init__(self, text: str, ca_file: str | None) -> None:
        match = _ENDPOINT.fullmatch(text)
        if not match or not 0 < int(match[4] or 1) < 65536:
            raise ValueError(f"{text!r} is not an endpoint: write HOST:PORT, or https://HOST:PORT")
        self.tls = ssl.create_default_context(cafile=ca_file) if match[1] == "https" else None
        self.host = match[2] or match[3]
        self.port = int(match[4] or (443 if self.tls else 80))
        self.url = f"{match[1] or 'http'}://{f'[{self.host}]' if match[2] else self.host}:{self.port}"
        self.kept: list[tuple[http.client.HTTPConnection, int, float]] = []

    def take_kept(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                connection, owner, since = self.kept.pop()
            except IndexError:
                return None
            if owner == os.getpid() and time.monotonic() - since < _KEPT_SECONDS and _is_quiet(connection.sock):
                return connection
            connection.close()

    def connect(self, deadline: float | None) -> http.client.HTTPConnection:
        timeout = min(_seconds_left(deadline) or _CONNECT_SECONDS, _CONNECT_SECONDS)
        connection = (
            http.client.HTTPSConnection(self.host, self.port, timeout=timeout, context=self.tls)
            if self.tls
            else http.client.HTTPConnection(self.host, self.port, timeout=timeout)
        )
        try:
            connection.connect()
            # The probes end a call to a machine that has vanished, after about a minute.
            connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in (("TCP_KEEPIDLE", 30), ("TCP_KEEPINTVL", 10), ("TCP_KEEPCNT", 3)):
                if hasattr(socket, option):
                    connection.sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        except BaseException:
            connection.close()
            raise
        return connection


def _is_quiet(connection: socket.socket) -> bool:
    if not hasattr(select, "poll"):
        return not select.select([connection], [], [], 0)[0]
    watch = select.poll()
    watch.register(connection, select.POLLIN)
    return not watch.poll(0)


class _Reader(io.RawIOBase):
    """Gives each read only the time that is left, since a socket's own timeout starts again with every byte."""

    def __init__(self, stream: socket.socket, deadline: float | None) -> None:
        self._stream, self._deadline = stream, deadline
        self._file = stream.makefile("rb", buffering=0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if self._deadline is not None and time.monotonic() >= self._deadline:
            raise TimeoutError("timed out")
        self._stream.settimeout(_seconds_left(self._deadline))
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, stream: socket.socket, method: str, deadline: float | None) -> None:
        super().__init__(stream, method=method)
        self.fp.close()
        self.fp = io.BufferedReader(_Reader(stream, deadline))


def _exchange(
    connection: http.client.HTTPConnection,
    path: str,
    headers: dict[str, str],
    parts: Sequence[bytes | memoryview],
    deadline: float | None,
) -> Reply:
    stream = connection.sock
    unsent = None
    try:
        stream.settimeout(_seconds_left(deadline))
        connection.putrequest("POST", path)
        for name, value in headers.items():
            connection.putheader(name, value)
        connection.endheaders()
        for part in parts:
            stream.settimeout(_seconds_left(deadline))
            stream.sendall(part)
    except OSError as problem:
        # A server acts only on a whole request. One that refuses a part of it may still have said why.
        unsent = problem
    try:
        until = time.monotonic() + 1 if unsent else deadline
        connection.response_class = cast("type[_Response]", functools.partial(_Response, deadline=until))
        response = connection.getresponse()
        body = response.read()
        json_length = int(response.getheader(_JSON_LENGTH, len(body)))
    except (OSError, http.client.HTTPException, ValueError, OverflowError, MemoryError) as problem:
        return _no_reply(unsent or problem, not unsent)
    if unsent:
        connection.close()
    # A 503 alone proves nothing: some proxies give it when a server dies during a call.
    did_not_run = unsent or response.status // 100 == 4 or response.getheader("Gantry-Ran") == "no"
    return Reply(response.status, not did_not_run, body, json_length)


def _find_token(token: str | None) -> str | None:
    token = token or os.environ.get("GANTRY_TOKEN")
    if not token and (path := os.environ.get("GANTRY_TOKEN_FILE")):
        with open(path, encoding="ascii") as file:
            token = file.read()
    if token and not re.fullmatch(r"[!-~]+", token := token.rstrip()):
        raise ValueError("a token must be one word of printable ASCII characters")
    return token


class Transport:
    def __init__(
        self,
        service: str,
        endpoints: str | Sequence[str] | None,
        default_endpoints: str,
        token: str | None,
        ca_file: str | os.PathLike[str] | None,
        timeout: float | None,
    ) -> None:
        if endpoints is None:
            variable = "GANTRY_ENDPOINTS_" + re.sub(r"\W", "_", service).upper()
            endpoints = os.environ.get(variable) or os.environ.get("GANTRY_ENDPOINTS") or default_endpoints
        if isinstance(endpoints, str):
            endpoints = endpoints.replace(",", " ").split()
        if not endpoints:
            raise ValueError("the list of endpoints is empty")
        trusted = os.fspath(ca_file) if ca_file else os.environ.get("GANTRY_CA_FILE") or None
        self._service = service
        self._endpoints = [_Endpoint(text, trusted) for text in endpoints]
        self._first = 0  # calls begin with the endpoint that last took one
        self._token = _find_token(token)
        self._timeout = timeout or float(os.environ.get("GANTRY_CALL_TIMEOUT") or 0)
        if not self._timeout >= 0:
            raise ValueError("the timeout must be a number of seconds")

    def close(self) -> None:
        for endpoint in self._endpoints:
            while connection := endpoint.take_kept():
                connection.close()

    def failure(self, function: str, why: str, reply: Reply) -> Error:
        message = f"the remote call {self._service}.{function} failed: {why}"
        return Error(message, function, reply.status, reply.may_have_run)

    def post(self, function: str, parts: Sequence[bytes | memoryview]) -> Reply:
        """Sends the JSON, which is the first part, and the tensors. Raises Error for any status but 200."""
        length = sum(map(len, parts))
        headers = {"User-Agent": "gantry-stub", "Content-Length": str(length), _JSON_LENGTH: str(len(parts[0]))}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        if length < 1 << 16:
            parts = [b"".join(parts)]
        deadline = time.monotonic() + self._timeout if self._timeout else None
        reasons = []
        first, count = self._first, len(self._endpoints)
        for index in range(first, first + count):
            endpoint = self._endpoints[index % count]
            reply = self._attempt(endpoint, f"/v2/models/{self._service}.{function}/infer", headers, parts, deadline)
            is_absent = reply.status in (0, 404, 503)
            self._first = (index + is_absent) % count
            if reply.status == 200:
                return reply
            reasons.append(endpoint.url + reply.explain())
            if reply.may_have_run or not is_absent or (deadline and time.monotonic() >= deadline):
                break
        raise self.failure(function, "; ".join(reasons), reply)

    @staticmethod
    def _attempt(
        endpoint: _Endpoint,
        path: str,
        headers: dict[str, str],
        parts: Sequence[bytes | memoryview],
        deadline: float | None,
    ) -> Reply:
        kept = endpoint.take_kept()
        while True:
            try:
                connection = kept or endpoint.connect(deadline)
            except OSError as problem:
                return _no_reply(problem, False)
            is_reusable = False
            try:
                reply = _exchange(connection, path, headers, parts, deadline)
                is_reusable = bool(reply.status and connection.sock)
            finally:
                if is_reusable:
                    endpoint.kept.append((connection, os.getpid(), time.monotonic()))
                else:
                    connection.close()
            if not kept or reply.status or reply.may_have_run:
                return reply
            kept = None
