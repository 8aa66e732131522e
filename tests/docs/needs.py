"""What a sample needs of the machine, and which of a page's samples can therefore run."""

import os
import re
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pages import ROOT, Sample
from steps import is_run

BUILD = Path(os.environ.get("GANTRY_BUILD", ROOT / "build")).resolve()
ISOLATE = Path(__file__).with_name("isolate")
PATH = f"{BUILD}/bin:{os.environ['PATH']}:/usr/sbin:/sbin"


def installed(program: str) -> bool:
    return bool(shutil.which(program, path=PATH))


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, env=os.environ | {"PATH": PATH}, capture_output=True, check=False).returncode == 0


def doctor_finds(topic: str) -> bool:
    return succeeds("sh", "-c", f"gantry doctor | grep '^{topic} *ok'")


def has_gpu() -> bool:
    """One that is asked for counts as present, so that the samples fail without it."""
    device = os.environ.get("GANTRY_DEVICE", "")
    return device.startswith("gpu") or (device != "cpu" and doctor_finds("gpu:0"))


# Each need has the pattern that shows it in a sample's language and text, if marks are not the only way, and its test.
NEEDS = {
    "gpu": (None, has_gpu),
    "slow": (r"\bsudo ", lambda: os.getuid() == 0 and BUILD == ROOT / "build" and available("network")),
    "network": (
        r"gantry (serve|call|status|reload|drain|stop)\b|haproxy|curl|127\.0\.0\.1",
        lambda: succeeds(ISOLATE, "true"),
    ),
    "service": (
        r"gantry (serve|describe|stubs)\b",
        lambda: all((BUILD / "lib/gantry" / name).exists() for name in ("gantry-server", "gantry-header")),
    ),
    "nvcc": (r"\bnvcc\b|mexcuda|--arch sm_", lambda: installed("nvcc") and os.environ.get("GANTRY_TOOLKIT") != "none"),
    "clang": (r"GANTRY_TOOLKIT=none", lambda: doctor_finds("clang")),
    "java": (r"^javac?\b", lambda: installed("javac") and (BUILD / "java/gantry.jar").exists()),
    "octave": (r"\Amatlab\b|octave", lambda: installed("octave-cli") and (BUILD / "octave").exists()),
    "numpy": (r"import gantry", lambda: bool(find_spec("numpy")) and (BUILD / "python/gantry").exists()),
    "torch": (r"import torch", lambda: bool(find_spec("torch"))),
    "gdb": (r"^gdb ", lambda: installed("gdb")),
    "curl": (r"^curl ", lambda: installed("curl")),
    "haproxy": (r"^haproxy ", lambda: installed("haproxy")),
}


@cache
def available(need: str) -> bool:
    return NEEDS[need][1]()


def own_needs(sample: Sample) -> set[str]:
    text = re.sub(r"^\$ ", "", f"{sample.language}\n{sample.text}", flags=re.MULTILINE)
    shown = {need for need, (pattern, _) in NEEDS.items() if pattern and re.search(pattern, text, re.MULTILINE)}
    return shown | ({"slow"} & sample.marks.keys()) | ({sample.marks.get("needs")} - {None})


def with_needs(samples: list[Sample]) -> list[tuple[Sample, set[str]]]:
    """The samples that run. Each builds on those above it in its section, and on those above the first section."""
    by_section, result = {0: set()}, []
    for sample in filter(is_run, samples):
        needs = by_section[sample.section] = by_section.get(sample.section, by_section[0]) | own_needs(sample)
        result.append((sample, needs))
    return result


def choose(samples: list[Sample], kind: set[str]) -> list[tuple[Sample, set[str]]]:
    """A page is read once for each kind of sample on it: plain, gpu, slow, or both. A reading ends with the last of
    its kind, and takes in the plainer ones on its way."""
    special = {"gpu", "slow"}
    chosen = [(sample, needs) for sample, needs in with_needs(samples) if needs & special <= kind]
    while chosen and chosen[-1][1] & special != kind:
        chosen.pop()
    return chosen
