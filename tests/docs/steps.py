"""Turns samples into the shell commands that a reader would give, each with what the page says that it prints."""

import re
import shlex
from dataclasses import dataclass
from itertools import groupby

import yaml
from pages import PageError, Sample


@dataclass
class Step:
    sample: Sample
    command: str
    shown: str | None = None  # None where the page shows no output; `...` stands for any text
    fails: bool = False


def is_run(sample: Sample) -> bool:
    """test_samples.py checks the others in the ways that they allow."""
    excused = {"from", "stages", "not a command:"} & sample.marks.keys()
    return not excused and sample.marks.get("needs") not in ("MATLAB", "systemd")


def saving(name: str, text: str) -> str:
    return f"printf %s {shlex.quote(text)} >{name}"


def sh_commands(text: str) -> list[str]:
    return re.findall(r"^\S(?:.*\\\n)*.*", text, re.MULTILINE)


def sh(sample: Sample) -> list[Step]:
    commands = sh_commands(sample.text)
    if "".join(commands).replace("\n", "") != sample.text.replace("\n", ""):
        raise PageError(f"{sample.place}: a line is indented, though the one before it does not end in a backslash")
    return [Step(sample, command) for command in commands]


def console(sample: Sample) -> list[Step]:
    """A command must fail if its output is shown with `error: `, and succeed otherwise."""
    before, *parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", sample.text, flags=re.MULTILINE)
    if before:
        raise PageError(f"{sample.place}: a console block starts with `$ `")
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [Step(sample, command, shown, bool(re.search(r"\berror: ", shown))) for command, shown in pairs]


def workflow(sample: Sample) -> list[Step]:
    """The `run` steps of a GitHub workflow, on the example project with this checkout as its submodule."""
    steps = []
    for job in yaml.safe_load(sample.text)["jobs"].values():
        for step in job["steps"]:
            if step.get("uses", "").startswith("actions/checkout@"):
                command = 'cd "$(mktemp -d)" && cp "$ROOT"/examples/project/*.* "$ROOT"/examples/project/Makefile .'
                steps.append(Step(sample, command + ' && ln -s "$ROOT" gantry'))
            else:
                variables = [f"{name}={value}" for name, value in step.get("env", {}).items()]
                steps.append(Step(sample, shlex.join(["env", *variables, "bash", "-ec", step["run"]])))
    return steps


def python(code: str) -> tuple[str, list[str]]:
    return f"python3 -c {shlex.quote(code)}", re.findall(r"\bprint\(.*\)  # (.*)", code)


def java(code: str) -> tuple[str, list[str]]:
    imports = "import gantry.*; import java.util.*;"
    source = f"{imports} class Sample {{ public static void main(String[] args) {{\n{code}}} }}"
    command = f'{saving("$TMPDIR/Sample.java", source)} && java -XX:TieredStopAtLevel=1 "$TMPDIR/Sample.java"'
    return command, re.findall(r"\bprintln\(.*\); // (.*)", code)


def matlab(code: str) -> tuple[str, list[str]]:
    gives = re.compile(r"^(.*?) +% gives (.*)", re.MULTILINE)
    script = gives.sub(r"disp(mat2str(\1));", code)
    return f"octave-cli --quiet --no-history --eval {shlex.quote(script)}", [shown for _, shown in gives.findall(code)]


SCRIPTS = {"sh": sh, "console": console, "yaml": workflow}
PROGRAMS = {"python": python, "java": java, "matlab": matlab}


def program(language: str, samples: list[Sample]) -> Step:
    """Blocks of one language that follow each other are one program, so each may use what those before it made."""
    scope = "{{\n{}}}\n" if language == "java" else "{}"
    command, lines = PROGRAMS[language]("".join(scope.format(sample.text) for sample in samples))
    return Step(samples[0], command, "".join(f"{line}\n" for line in lines))


def steps_of(samples: list[Sample]) -> list[Step]:
    steps = []
    for language, group in groupby(samples, lambda sample: "file" if "file" in sample.marks else sample.language):
        if language in PROGRAMS:
            steps.append(program(language, list(group)))
            continue
        for sample in group:
            if language == "file":
                steps.append(Step(sample, saving(sample.marks["file"], sample.text)))
            elif language in SCRIPTS:
                steps += SCRIPTS[language](sample)
            else:
                raise PageError(f"{sample.place}: nothing runs this block; docs/testing.md says how to mark it")
    return steps
