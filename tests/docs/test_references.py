"""What the pages point at exists: links, anchors, files, functions, variables, targets and options."""

import os
import re
import subprocess
from functools import cache

import pytest
from needs import BUILD, available
from pages import ROOT, page_names, project_files, read

each_page = pytest.mark.parametrize("name", page_names())


def resolve(name, link):
    path = link.partition("#")[0]
    return os.path.normpath(os.path.join(os.path.dirname(name), path)) if path else name


def mentions(name, pattern):
    page = read(name)
    return {word for text in page.code + [s.text for s in page.samples] for word in re.findall(pattern, text)}


@cache
def source_words():
    paths = [ROOT / path for path in project_files() if not re.search(r"\.(md|txt)$", path) or "CMakeLists" in path]
    pattern = re.compile(rb"(?:GANTRY|gantry)_\w+")
    return {word.decode() for path in paths for word in pattern.findall(path.read_bytes())}


@cache
def help_of(*command):
    return subprocess.check_output([BUILD / "bin/gantry", *command, "--help"], text=True)


@cache
def options():
    """Each command's, by its name. An option is all of its spellings."""
    if not available("service"):
        pytest.skip("the service is not built")
    commands = re.findall(r"^gantry (\w+) [^a-z]", help_of(), re.MULTILINE)
    pattern = re.compile(r"^  (?:(-\w), )?(--[\w-]+)", re.MULTILINE)
    return {command: [set(pair) - {""} for pair in pattern.findall(help_of(command))] for command in commands}


@each_page
def test_links(name):
    for link in read(name).links:
        if not link.startswith("https://"):
            target, anchor = resolve(name, link), link.partition("#")[2]
            assert (ROOT / target).exists(), link
            assert not anchor or anchor in read(target).anchors, link


def test_the_readme_links_every_page():
    linked = {resolve("README.md", link) for link in read("README.md").links}
    assert set(page_names()) - linked == {"README.md"}


@each_page
def test_names(name):
    paths = mentions(name, r"(?<![\w/.$-])(?:src|tests|scripts|bench|fuzz|examples|packaging|docs)/[\w/@.-]*\w")
    assert {path for path in paths if not (ROOT / path).exists() and not re.search("[A-Z]{4}", path)} == set()
    # A name may end in a part that stands for any text, as in GANTRY_ENDPOINTS_NAME.
    words = mentions(name, r"(?:\b|(?<=-D))((?:GANTRY|gantry)_\w*?[A-Za-z0-9])(?:_NAME)?\b")
    assert words - source_words() == set()
    targets = re.search(r"^\.PHONY:(.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split()
    assert mentions(name, r"(?m)(?:^|&& |sudo )make ([a-z][\w-]*)") - set(targets) == set()


@each_page
def test_commands_and_their_options(name):
    for command, rest in mentions(name, r"(?m)^(?:\$ )?gantry ([a-z]+)\b((?:(?! -- |\[-- ).)*)"):
        known = set().union(*options()[command])
        assert set(re.findall(r"(?<![\w-])(?<!-X )--[a-z][\w-]*", rest)) - known == set(), command


def test_every_option_is_in_the_manual():
    told = {word for name in page_names() for word in mentions(name, r"(?<![\w-])--?[a-zA-Z][\w-]*")} | {"--help"}
    assert [(command, option) for command, listed in options().items() for option in listed if not option & told] == []
