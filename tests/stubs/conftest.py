import importlib
import os
import sys
import tempfile

import pytest
from serving import Server
from tools import CFLAGS, DATA, closed_port, gantry, link, need, run


@pytest.fixture(scope="session", autouse=True)
def environment():
    with tempfile.TemporaryDirectory() as folder, closed_port() as nowhere:
        for name in [name for name in os.environ if name.startswith(("GANTRY_ENDPOINTS", "GANTRY_TOKEN"))]:
            del os.environ[name]
        os.environ.update(GANTRY_RUNTIME_DIR=folder, GANTRY_ENDPOINTS=nowhere, CFLAGS=" ".join(CFLAGS))
        os.environ["PATH"] += ":/usr/sbin"
        yield


@pytest.fixture(scope="session")
def folder(tmp_path_factory, environment):
    """Holds libkinds.so, its description, and its stubs."""
    folder = tmp_path_factory.mktemp("kinds")
    run("cc", "-O1", "-shared", "-fPIC", DATA / "kinds.c", "-o", folder / "libkinds.so")
    gantry("describe", DATA / "kinds.h", "-o", folder / "kinds.json")
    gantry("stubs", folder / "kinds.json", "-o", folder)
    return folder


@pytest.fixture(scope="session")
def kinds_words(folder):
    return folder / "libkinds.so", folder / "kinds.json", "--device", "none", "--workers", "4"


@pytest.fixture(scope="session")
def address(kinds_words):
    with Server(*kinds_words) as server:
        yield server.address


@pytest.fixture(scope="session")
def kinds(folder):
    sys.path.insert(0, str(folder / "python"))
    return importlib.import_module("kinds")


@pytest.fixture(scope="session")
def c_probe(folder):
    return link(folder / "probe", DATA / "probe.c", folder / "c", "kinds", f"-I{folder}/c")


@pytest.fixture(scope="session")
def java_probe(folder):
    need("javac")
    sources = [DATA / "Probe.java", *folder.glob("java/kinds/*.java")]
    run(
        "javac",
        "-J-XX:TieredStopAtLevel=1",
        "-Xlint:all",
        "-Werror",
        "--release",
        "11",
        "-d",
        folder / "classes",
        *sources,
    )
    return "java", "-XX:TieredStopAtLevel=1", "-cp", folder / "classes", "Probe"


@pytest.fixture(scope="session")
def certificate(folder):
    """For 127.0.0.1 alone: the certificate, and its key."""
    need("openssl")
    paths = folder / "certificate.pem", folder / "key.pem"
    words = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-days",
        "2",
        "-subj",
        "/CN=test",
    ]
    run("openssl", *words, "-addext", "subjectAltName=IP:127.0.0.1", "-out", paths[0], "-keyout", paths[1])
    return paths
