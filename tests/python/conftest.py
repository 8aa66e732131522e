import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gantry

HERE = Path(__file__).parent

# A job that a script starts with & inherits SIGINT as ignored, and Python then sets no handler.
PRELUDE = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
import gantry, numpy as np
program = gantry.load({str(HERE / "kernels.cu")!r})
"""


@pytest.fixture
def program():
    """Loaded for each test, since one before it may have reset the device."""
    return gantry.load(HERE / "kernels.cu")


@pytest.fixture
def on_cpu():
    return gantry.load(HERE / "kernels.cu", device="cpu")


@pytest.fixture
def state():
    return gantry.load(HERE / "state.cu", functions=["square", "negate"])


@pytest.fixture
def python():
    """Starts a script in a new interpreter, with `program` loaded from kernels.cu."""
    children = []

    def start(script, *flags, **environment):
        command = [sys.executable, *flags, "-c", PRELUDE + textwrap.dedent(script)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        children.append(subprocess.Popen(command, env=os.environ | environment, **pipes))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.communicate()
