"""A wrong page fails."""

import pytest
from needs import choose
from pages import PageError, parse
from reader import Mismatch, follow
from steps import is_run, steps_of


def read_and_follow(text):
    follow(steps_of(list(filter(is_run, parse("page.md", text).samples))), set())


@pytest.mark.parametrize(
    "text, cause",
    [
        ("```\ntrue\n```", "page.md:1: nothing runs"),
        ("```c\nint x;\n```", "nothing runs"),
        ("text\n\n    true\n", "page.md:3: nothing runs"),
        ("- item\n\n  ~~~text\n  true\n  ~~~", "nothing runs"),
        ("<pre>true</pre>", "could hide"),
        ("<!-- sample: needs luck -->\n```sh\ntrue\n```", "is no mark"),
        ("<!-- sample: slow -->\ntext\n```sh\ntrue\n```", "no block follows"),
        ("```console\ntrue\n```", "starts with"),
        ("```sh\ntrue\n  false\n```", "is indented"),
        ("```sh\nfalse\ntrue\n```", "status 1"),
        ("```sh\nfalse | cat\n```", "status 1"),
        ("```sh\nexit 0\n```", "did not finish"),
        ("```console\n$ echo 12\n1\n```", "something else"),
        ("```console\n$ echo a b\na ... c\n```", "something else"),
        ("```console\n$ echo a >&2\n```", "something else"),
        ("```console\n$ echo error: a\nerror: a\n```", "status 0"),
        ("```python\nprint(1)  # 2\n```", "something else"),
        ("```python\nprint(1)\n```", "something else"),
    ],
)
def test_is_refused(text, cause):
    with pytest.raises((PageError, Mismatch), match=cause):
        read_and_follow(text)


def test_a_need_lasts_to_the_end_of_its_section():
    block, slow = "```sh\ntrue\n```\n", "<!-- sample: slow -->\n"
    samples = parse("p", f"{block}## A\n{slow}{block}{block}## B\n{block}").samples
    assert [sample.place for sample, _ in choose(samples, set())] == ["p:1", "p:13"]
    assert [sample.place for sample, _ in choose(samples, {"slow"})] == ["p:1", "p:6", "p:9"]
