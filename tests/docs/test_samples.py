"""Every block of every page is run, or has an excuse that is checked as far as it can be."""

import os
import re
import subprocess
import textwrap

import pytest
from needs import BUILD, available, choose, installed
from pages import ROOT, page_names, read
from reader import follow
from steps import is_run, sh_commands, steps_of


def pages_with(*kind):
    return [name for name in page_names() if choose(read(name).samples, set(kind))]


def marked(mark):
    samples = [sample for name in page_names() for sample in read(name).samples if mark in sample.marks]
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.place)


def run_page(name, *kind, give_up=pytest.skip):
    if "gpu" in kind and not available("gpu"):
        pytest.skip("no GPU")
    chosen = choose(read(name).samples, set(kind))
    able = [(sample, needs) for sample, needs in chosen if all(map(available, needs))]
    folder = os.path.dirname(name) if name.startswith("examples/") else "."
    follow(steps_of([sample for sample, _ in able]), {need for _, needs in able for need in needs}, folder)
    if missing := {need for _, needs in chosen for need in needs if not available(need)}:
        give_up(f"{len(chosen) - len(able)} of {len(chosen)} need {', '.join(sorted(missing))}")


@pytest.mark.parametrize("name", pages_with())
def test_samples(name):
    run_page(name)


@pytest.mark.parametrize("name", pages_with("gpu"))
def test_gpu_samples(name):
    run_page(name, "gpu")


@pytest.mark.parametrize("name", pages_with("slow"))
def test_slow_samples(name):
    run_page(name, "slow", give_up=pytest.fail)


@pytest.mark.parametrize("name", pages_with("gpu", "slow"))
def test_gpu_slow_samples(name):
    run_page(name, "gpu", "slow")


def test_each_block_is_run_or_excused():
    """Also where the machine lacks what the block needs."""
    assert all(steps_of([sample]) for name in page_names() for sample in read(name).samples if is_run(sample))


def commands(samples):
    return "\n".join(step.command for step in steps_of([s for s in samples if is_run(s) and "file" not in s.marks]))


def page_of(sample):
    return read(sample.place.rpartition(":")[0])


@marked("file")
def test_a_file_is_named_to_the_reader_and_used(sample):
    page, name = page_of(sample), sample.marks["file"]
    assert name in page.code
    user = "cmake " if name == "CMakeLists.txt" else name
    assert user in commands(page.samples[page.samples.index(sample) :])


@marked("from")
def test_an_excerpt_is_of_a_file_that_the_page_runs(sample):
    path = ROOT / sample.marks["from"]
    lines, count = path.read_text().splitlines(keepends=True), sample.text.count("\n")
    assert sample.text in [textwrap.dedent("".join(lines[first : first + count])) for first in range(len(lines))]
    assert path.name in commands(page_of(sample).samples)


@marked("stages")
def test_a_stage_of_ci_runs_the_command(sample):
    script = (ROOT / ".ci/run").read_text()
    defaults = re.search(r"\|\| set -- (.*)", script)[1].split()
    for stage, command in zip(sample.marks["stages"].split(), sh_commands(sample.text), strict=True):
        case = re.search(rf"^ +(?:\w+ \| )*{stage}(?: \| \w+)*\)(.*?);;", script, re.MULTILINE | re.DOTALL)
        assert stage in defaults
        assert command.partition("#")[0].strip() in case[1].replace('"$1"', stage)


def test_systemd_takes_the_unit(tmp_path):
    """As near as a test can come to the samples that need systemd to be running."""
    unit = (ROOT / "packaging/gantry@.service").read_text()
    admin = re.search(r"--admin (\S+)", unit)[1].replace("%t", "/run").replace("%i", "vecmath")
    assert any(admin in sample.text for sample in read("docs/service.md").samples)
    if installed("systemd-analyze"):
        copy = tmp_path / "gantry@vecmath.service"
        copy.write_text(unit.replace("=gantry ", f"={BUILD}/bin/gantry "))
        done = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True, text=True, check=False)
        assert (done.returncode, [line for line in done.stderr.splitlines() if "gantry" in line]) == (0, [])


def test_the_readmes_one_liners_are_from_samples():
    table = re.search(r"^\| To \| Use \|\n.*\n((?:\|.*\n)+)", (ROOT / "README.md").read_text(), re.MULTILINE)[1]
    samples = "".join(sample.text for name in page_names() for sample, _ in choose(read(name).samples, set()))
    lines = re.findall(r"`(.*?)`", table)
    assert len(lines) >= table.count("\n")
    assert [line for line in lines if line not in samples] == []
