"""gantry call"""

import json
import shlex

import pytest
from serving import ROOT, Server
from tools import gantry, mock, need


def call(address, line, **options):
    return gantry("call", "-e", address, *shlex.split(line), **options)


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("kinds.nothing", ""),
        ("kinds.invert 1", "return: 18446744073709551614\n"),
        ("kinds.third -- -1.5", "return: -0.5\n"),
        ("kinds.middle {0,2} b={1,4}", "return: 0.5 3\n"),
        ("kinds.advanced {1,2.5,{1,2,3},{{4,5},{6,7}},0}", "return: 2 3.5 2 3 4 5 6 7 8 1\n"),
        ("kinds.advance_all '' 0", "records: \n"),
        ("kinds.divide 17 5", "quotient: 3\nrest: 2\n"),
        ("kinds.divide -- out:1 inout:17 5", "quotient: 3\nrest: 2\n"),
        ("kinds.divide divisor=5 out rest=17", "quotient: 3\nrest: 2\n"),
        ("kinds.thin in:1,2,3,4,5,6 3", "kept:\n1 2\n5 6\n"),
        ("kinds.greet 'a, \"b\"=c'", 'return: hello a, "b"=c\n'),
        ("kinds.greet --json '\"'", '{"outputs": {"return": "hello \\""}}\n'),
        ("kinds.spell 3 7 --json", '{"outputs": {"buffer": [55, 0, 0], "return": [1]}}\n'),
    ],
)
def test_it_prints_the_outputs(address, line, printed):
    assert call(address, line).stdout == printed


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("kinds", 2, "write SERVICE.FUNCTION"),
        ("kinds.absent", 5, "absent"),
        ("'kinds.a b/../c'", 5, "404"),
        ("kinds.divide 17", 2, "argument divisor: it is missing"),
        ("kinds.invert 1 2", 2, "no parameter for '2'"),
        ("kinds.invert -1", 2, "argument bits"),
        ("kinds.invert bits=1 bits=2", 2, "given twice"),
        ("kinds.bump 1,2 3", 2, "it has 2 numbers, but must have 3"),
        ("kinds.bump 1 -1", 2, "is negative"),
        ("kinds.trace in:f32:1", 2, "its elements are f64, not f32"),
        ("kinds.divide quotient=1 1 1", 2, "takes no values"),
        ("kinds.divide 1 0", 7, "SIGABRT"),
    ],
)
def test_a_failure_has_its_status(address, line, status, cause):
    done = call(address, line + " --json", status=status)
    assert cause in done.stderr and "error" in json.loads(done.stdout)


@pytest.mark.parametrize("manner", ["chunks", "is short", "is mistyped", "omits", "nests"])
def test_a_reply_must_fit_the_description(folder, manner):
    with mock(manner, (folder / "kinds.json").read_bytes()) as server:
        if manner == "chunks":
            assert call(server.address, "kinds.bump 1,2 2").stdout == "bytes: 2 3\n"
        else:
            assert "not as the protocol has it" in call(server.address, "kinds.bump 1,2 2", status=6).stderr


def test_files(address, tmp_path):
    (tmp_path / "rows.csv").write_text("1,2\n3,4\n5,6\n")
    (tmp_path / "turned.csv").write_text("1,2,3\n4,5,6\n")
    call(address, "kinds.thin rows.csv 3 out=kept.npy", cwd=tmp_path)
    call(address, "kinds.thin kept.npy 2 kept=last.csv", cwd=tmp_path)
    assert (tmp_path / "last.csv").read_text() == "1,2\n"
    assert "axis 1 has the length 2" in call(address, "kinds.thin turned.csv 3", cwd=tmp_path, status=2).stderr


def test_nothing_runs_if_its_result_cannot_be_saved(address, tmp_path):
    assert "absent/q.csv" in call(address, "kinds.divide out=absent/q.csv 1 0", cwd=tmp_path, status=3).stderr


def test_a_long_name_takes_no_more_than_its_length():
    assert "refused" in gantry("call", "kinds." + "<" * 120_000, status=6).stderr


def test_no_server():
    assert "refused" in gantry("call", "kinds.nothing", status=6).stderr


def test_a_kernel():
    need("nvcc")
    with Server(ROOT / "examples/twice/twice.cu") as server:
        assert call(server.address, "twice.twice --block 3 -- in:1,2.5,3 out:3 3").stdout.endswith(": 2 5 6\n")
