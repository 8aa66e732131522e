"""The examples of `--help`, which are also the man page's."""

import re
import subprocess

import pytest
from needs import BUILD, available
from pages import Sample
from reader import follow
from steps import Step

# The files that the examples name, and the servers that the broker's asks.
FILES = """
cp examples/{twice,multi-ptx,callback,service,project}/* . && cat weight.cu >>tasks.cu
nvcc -rdc=true -ptx kernel.cu && nvcc -rdc=true -lib tasks.cu -o libtasks.a
nvcc -shared -Xcompiler -fPIC -cudart shared vecmath.cu -o libvecmath.so
"""
SERVERS = "for port in 8001 8002; do gantry serve twice.cu --daemon --listen 127.0.0.1:$port || exit; done"


def examples():
    overview = subprocess.check_output([BUILD / "bin/gantry", "--help"], text=True)
    found = re.findall(r"^    Example: (gantry .*)", overview, re.MULTILINE)
    assert len(found) == len(re.findall(r"^gantry \w+ [^a-z]", overview, re.MULTILINE)) > 0
    return found


def test_the_examples_run():
    needs = {"nvcc", "service", "network"}
    if missing := [need for need in sorted(needs) if not available(need)]:
        pytest.skip(f"they need {', '.join(missing)}")
    commands = FILES.strip().splitlines()
    for example in sorted(examples(), key=lambda example: example.startswith("gantry stop")):
        assert set(re.findall(r"([\w.-]+):\d{2,5}\b", example)) <= {"127.0.0.1"}, "an example must stay on loopback"
        commands += [SERVERS] * example.startswith("gantry haproxy")
        commands.append(example + " --daemon" * example.startswith("gantry serve"))
    follow([Step(Sample("gantry --help", 0, "sh", command, {}), command) for command in commands], needs)


def test_the_man_page_has_no_other_examples():
    roff = re.findall(r"^\.EX\n(.*?)\n\.EE", (BUILD / "packaging/gantry.1").read_text(), re.MULTILINE | re.DOTALL)
    assert roff
    assert {line.replace("\\-", "-").replace("\\(aq", "'") for line in roff} <= set(examples())
