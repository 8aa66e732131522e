import os
import tempfile

import pytest

pytest.register_assert_rewrite("serving")
from serving import DATA, FAULTY, gantry  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def environment():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("GANTRY_TOKEN", None)
        os.environ.pop("NOTIFY_SOCKET", None)
        os.environ["GANTRY_RUNTIME_DIR"] = folder
        yield


@pytest.fixture(scope="session")
def description(tmp_path_factory):
    path = tmp_path_factory.mktemp("description") / "faulty.json"
    gantry("describe", DATA / "faulty.h", "-o", path)
    return path


@pytest.fixture(scope="session")
def faulty(description):
    """The words that serve libfaulty."""
    return FAULTY, description, "--device", "none"


@pytest.fixture(scope="session")
def faulty_keys(description):
    """The same for a config file."""
    return {"library": FAULTY, "header": description, "device": "none"}
