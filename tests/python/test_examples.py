import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_dask_survives_a_killed_worker():
    pytest.importorskip("distributed")
    command = [sys.executable, ROOT / "examples/python/dask_map.py", "--kill-one"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, check=True)
    assert "Restarting worker" in done.stderr
    # The record is in the OEIS, A006877 and A006878.
    assert done.stdout.splitlines() == [
        "killed a worker",
        "below a million, 837799 takes the most steps: 524",
        "all together they take 131434272",
    ]
