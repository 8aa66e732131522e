"""Reads a page of the manual: its samples and their marks, its headings, its links and its inline code."""

import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]

# What `<!-- sample: MARK; MARK -->` may say above a block. docs/testing.md explains each.
MARKS = {
    "file": r"[\w.-]+",
    "from": r"\S+",
    "needs": r"gpu|MATLAB|systemd",
    "slow": r"",
    "stages": r"[a-z ]+",
    "not a command:": r".+",
}


class PageError(Exception):
    pass


@dataclass
class Sample:
    place: str
    section: int  # 0 above the first `##` heading
    language: str
    text: str
    marks: dict[str, str]


@dataclass
class Page:
    name: str
    samples: list[Sample] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)  # inline


def read_marks(place: str, text: str) -> dict[str, str]:
    marks = {}
    for mark in text.split("; "):
        for name, argument in MARKS.items():
            if found := re.fullmatch(f"{name} ?({argument})", mark):
                marks[name] = found[1]
                break
        else:
            raise PageError(f"{place}: `{mark}` is no mark; there are {', '.join(MARKS)}")
    return marks


def add_anchor(page: Page, heading: str) -> None:
    """As GitHub makes them."""
    stem = anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    repeats = 0
    while anchor in page.anchors:
        repeats += 1
        anchor = f"{stem}-{repeats}"
    page.anchors.append(anchor)


def parse(name: str, text: str) -> Page:
    page, section, marks = Page(name), 0, {}
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    for index, token in enumerate(tokens):
        place = f"{name}:{token.map[0] + 1}" if token.map else name
        if token.type in ("fence", "code_block"):
            page.samples.append(Sample(place, section, token.info.strip(), token.content, marks))
            marks = {}
        elif marks:
            break
        elif token.type == "html_block":
            found = re.fullmatch(r"<!-- sample: (.*) -->\n?", token.content)
            if not found:
                raise PageError(f"{place}: a block of HTML could hide a sample")
            marks, marked = read_marks(place, found[1]), place
        elif token.type == "heading_open":
            section += token.tag == "h2"
            add_anchor(page, "".join(part.content for part in tokens[index + 1].children))
        elif token.type == "inline":
            page.code += [part.content for part in token.children if part.type == "code_inline"]
            targets = [part.attrs.get("href") or part.attrs.get("src") for part in token.children]
            page.links += filter(None, targets)
    if marks:
        raise PageError(f"{marked}: no block follows this mark")
    return page


@cache
def read(name: str) -> Page:
    return parse(name, (ROOT / name).read_text(encoding="utf-8"))


@cache
def project_files() -> list[str]:
    """Found without git, which a copy of the tree may lack."""
    found = []
    for folder, folders, files in os.walk(ROOT):
        if "CMakeCache.txt" in files:
            folders.clear()
            continue
        if folder == str(ROOT):
            folders[:] = [name for name in folders if not re.fullmatch(r"build(-.*)?|shared|\.(?!ci$).*", name)]
        if "__pycache__" not in folder:
            found += [os.path.relpath(os.path.join(folder, name), ROOT) for name in files]
    return sorted(found)


def page_names() -> list[str]:
    return [name for name in project_files() if name.endswith(".md")]
