"""The same failures for each language's stub. Every probe checks that a failure leaves its buffer as it was."""

import subprocess

import pytest
from serving import Server
from tools import closed_port, mock, started

LARGE = 24 << 20  # more than the sockets can hold


@pytest.fixture(scope="module", params=["c", "python", "java"])
def bump(request):
    """Calls kinds.bump, and returns the status, whether it may have run, and the message."""
    if request.param == "python":
        yield python_probe(request.getfixturevalue("kinds"))
        return
    words = request.getfixturevalue("java_probe") if request.param == "java" else [request.getfixturevalue("c_probe")]
    with started(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:

        def call(*endpoints, token="-", ca_file="-", timeout=30, size=4):
            print(",".join(endpoints), token, ca_file, timeout, size, file=probe.stdin, flush=True)
            status, may_have_run, message = probe.stdout.readline().split(" ", 2)
            return int(status), may_have_run == "1", message

        yield call


def python_probe(kinds):
    clients = []

    def call(*endpoints, token=None, ca_file=None, timeout=30, size=4):
        data = bytearray(size)
        try:
            if endpoints != ("same",):
                clients.append(kinds.Client(endpoints, token=token, ca_file=ca_file, timeout=timeout))
            clients[-1].bump(data, size)
        except (kinds.Error, ValueError) as failure:
            assert data == bytes(size)
            return getattr(failure, "status", 0), getattr(failure, "may_have_run", False), str(failure)
        assert data == b"\1" * size
        return 200, True, "done"

    return call


@pytest.mark.parametrize(("manner", "size"), [("busy", 4), ("404", 4), ("resets early", LARGE)])
def test_a_call_that_did_not_run_goes_on(bump, manner, size):
    with closed_port() as dead, mock(manner) as first, mock("works") as second:
        assert bump(dead, first.address, second.address, size=size)[0] == 200
        assert bump("same")[0] == 200
        assert len(first.requests) == (manner != "resets early")
        assert len(second.requests) == 2 and len(set(second.requests)) == 1, "the connection is kept"


@pytest.mark.parametrize(
    ("manner", "status", "may_have_run", "text"),
    [
        ("400", 400, False, 'answered 400: a "mock" refusal'),
        ("500", 500, True, "answered 500"),
        ("503", 503, True, "answered 503"),
        ("closes", 0, True, "may have run"),
        ("resets", 0, True, "may have run"),
        ("babbles", 0, True, "may have run"),
        ("is cut off", 0, True, "may have run"),
        ("boasts", 0, True, "may have run"),
        ("nests", 200, True, "does not fit"),
        ("nests an error", 500, True, "answered 500"),
        ("hangs", 0, True, "timed out"),
        ("trickles", 0, True, "timed out"),
        ("floods", 0, True, "timed out"),
        ("is short", 200, True, "does not fit"),
        ("is mistyped", 200, True, "does not fit"),
        ("omits", 200, True, "does not fit"),
    ],
)
def test_any_other_failure_is_final(bump, manner, status, may_have_run, text):
    with mock("works") as first, mock("works") as second:
        # On a kept connection, where stock clients send a request again.
        assert bump(first.address, second.address, timeout=1 if text == "timed out" else 30)[0] == 200
        first.manner = manner
        outcome = bump("same")
        assert outcome[:2] == (status, may_have_run) and text in outcome[2] and "kinds.bump" in outcome[2]
        assert (len(first.requests), len(second.requests)) == (2, 0)


def test_every_endpoints_reason_is_given(bump):
    with closed_port() as dead, mock("busy") as busy:
        status, may_have_run, message = bump(dead, busy.address)
        assert (
            (status, may_have_run) == (503, False)
            and dead in message
            and f"{busy.address} answered 503: busy" in message
        )


def test_a_proxy_may_send_chunks(bump):
    with mock("chunks") as server:
        assert bump(server.address, size=40000)[0] == bump("same")[0] == 200


@pytest.mark.parametrize(
    "endpoint", ["ftp://127.0.0.1:x", "127.0.0.1:70000", "127.0.0.1:0", "[::1", "127.0.0.1:x/path"]
)
def test_a_bad_endpoint_is_named(bump, endpoint):
    assert f"'{endpoint}' is not an endpoint" in bump(endpoint)[2]


def test_a_token_stays_text(bump):
    with mock("works") as server:
        assert "a token must be one word" in bump(server.address, token="a\x7fb")[2] and not server.requests


@pytest.fixture(scope="module")
def guarded(kinds_words, certificate, folder):
    (folder / "token").write_text("open-sesame-open-sesame\n")
    flags = "--tls-cert", certificate[0], "--tls-key", certificate[1], "--token-file", folder / "token"
    with Server(*kinds_words, *flags, "--max-request", "4M") as server:
        yield server.url


def test_tls_and_tokens(bump, guarded, certificate):
    right = {"token": "open-sesame-open-sesame", "ca_file": certificate[0]}
    assert bump(guarded, size=3 << 20, **right)[0] == bump("same")[0] == 200
    assert bump(guarded, ca_file=certificate[0])[:2] == (401, False)
    assert bump(guarded, token=right["token"])[:2] == (0, False), "the certificate is not trusted"
    assert bump(guarded.replace("127.0.0.1", "localhost"), **right)[:2] == (0, False), "it is for another name"
    assert bump(guarded, size=LARGE, **right)[:2] in ((413, False), (0, False))
