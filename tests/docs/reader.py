"""Gives steps to one shell, in a scratch copy of what a reader has after `make`, and compares what they print."""

import os
import re
import shlex
import shutil
import signal
import site
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from needs import BUILD, ISOLATE, PATH, available
from pages import ROOT
from steps import Step

PATIENCE = 900

# A section starts in the folder in which the text above the first one ended. `$?` passes from step to step.
PRELUDE = """
set -o pipefail
sudo() { "$@"; }
_start=$PWD _section=0 _status=0
_step() {
    ((_section)) || _start=$PWD
    (($2 == _section)) || cd "$_start"
    _section=$2
    (exit $_status)
    eval "$4" </dev/null >"$TMPDIR/$1.out" 2>&1
    _status=$?
    echo $_status >"$TMPDIR/$1.status"
    (((_status != 0) == $3)) || exit
}
"""


class Mismatch(Exception):
    pass


def matches(printed: str, shown: str) -> bool:
    pattern = ".*?".join(map(re.escape, shown.split("...")))
    return bool(re.fullmatch(pattern, re.sub(r" +$", "", printed, flags=re.MULTILINE), re.DOTALL))


def environment(scratch: Path) -> dict[str, str]:
    """The search paths are those that the pages tell a reader to set. The home, and so the cache, is empty."""
    ours = re.compile(r"GANTRY_(?!TOOLKIT|CLANG)|XDG_|NOTIFY_SOCKET|MAKE|MFLAGS|DESTDIR|PREFIX")
    kept = {name: value for name, value in os.environ.items() if not ours.match(name)}
    return kept | {
        # `auto` takes a GPU in silence, but says when it takes the CPU.
        "GANTRY_DEVICE": "auto" if available("gpu") else "cpu",
        "GANTRY_RUNTIME_DIR": f"{scratch}/run",
        "HOME": f"{scratch}/home",
        "TMPDIR": str(scratch),
        "ROOT": str(ROOT),
        "PATH": PATH,
        "PYTHONPATH": f"{BUILD}/python",
        "PYTHONUSERBASE": site.getuserbase(),  # needs.py counts the packages in the real home
        "CLASSPATH": f"{BUILD}/java/gantry.jar",
        "OCTAVE_PATH": f"{BUILD}/octave",
        "LC_ALL": "C.UTF-8",
        "no_proxy": "*",
    }


def small_checkout(folder: Path) -> Path:
    """It has no Makefile: a sample that builds the project is slow, and gets the whole checkout."""
    for name in "examples", "include":
        shutil.copytree(ROOT / name, folder / name)
    (folder / "build").mkdir()
    for name in "bin", "lib", "java", "python", "octave":
        (folder / "build" / name).symlink_to(BUILD / name)
    return folder


def perform(steps: list[Step], needs: set[str], folder: str, scratch: Path) -> str:
    """Returns what the shell itself printed. Nothing that it started outlives it."""
    words = [[index, step.sample.section, int(step.fails), step.command] for index, step in enumerate(steps)]
    script = scratch / "script"
    script.write_text(PRELUDE + "".join(f"_step {shlex.join(map(str, line))}\n" for line in words), encoding="utf-8")
    (scratch / "home").mkdir()
    if "slow" in needs:
        top, prefix = ROOT, [ISOLATE, "--machine", scratch]
    else:
        top, prefix = small_checkout(scratch / "gantry"), [ISOLATE] * ("network" in needs)
    with open(scratch / "log", "w+") as log:
        options = {"env": environment(scratch), "stdout": log, "stderr": log, "start_new_session": True}
        shell = subprocess.Popen([*prefix, "bash", script], cwd=top / folder, **options)
        try:
            with suppress(subprocess.TimeoutExpired):
                shell.wait(PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        log.seek(0)
        return log.read()


def complaint(step: Step, result: Path) -> str | None:
    out, status = result.with_suffix(".out"), result.with_suffix(".status")
    printed = out.read_text(encoding="utf-8", errors="replace") if out.exists() else ""
    if not status.exists():
        what = "did not finish"
    elif (int(status.read_text()) != 0) != step.fails:
        what = f"ended with status {int(status.read_text())}"
    elif step.shown is not None and not matches(printed, step.shown):
        what = "printed something else"
    else:
        return None
    shown = "" if step.shown is None else f"-- The page shows:\n{step.shown}"
    return f"{step.sample.place}: $ {step.command[:300]}\n-- It {what}:\n{printed[-4000:]}{shown}"


def follow(steps: list[Step], needs: set[str], folder: str = ".") -> None:
    with tempfile.TemporaryDirectory(prefix="gantry-docs-") as name:
        log = perform(steps, needs, folder, Path(name))
        for index, step in enumerate(steps):
            if text := complaint(step, Path(name, str(index))):
                raise Mismatch(text + log)
