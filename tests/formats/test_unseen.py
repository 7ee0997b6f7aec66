"""Characters that print as nothing are spelt out, for people and for agents."""

import json
import shutil
import subprocess

import pytest

from auwai.agents import numbered
from auwai.formats.phrases import UNSEEN, spelt_out
from auwai.store import Handed

READABLE = [
    "caf\xe9\t\u65e5\u672c\u8a9e \ud55c\uae00",
    "\u26a0\ufe0f \u2764\ufe0f\u200d\U0001f525 \U0001f469\U0001f3fd\u200d\U0001f4bb",
    "\u0645\u06cc\u200c\u0631\u0648\u0645",
    "\u0915\u094d\u200d\u0937",
]
HIDING = {
    "us\ufe01\U000e0101\U000e0041er": r"us\ufe01\U000e0101\U000e0041er",
    "\u3164\uffa0\u115f\u2800": r"\u3164\uffa0\u115f\u2800",
    "a\ufe0f a\u200db": r"a\ufe0f a\u200db",
    "\xe9\u200d\xe9": "\xe9\\u200d\xe9",
    "'\u0645\u200c'": "'\u0645\\u200c'",
    "\u2764\ufe0f\ufe0f\ufe0e": "\u2764\ufe0f\\ufe0f\\ufe0e",
    "\U0001f469\u200d\u200d\U0001f4bb": "\U0001f469\\u200d\\u200d\U0001f4bb",
}


def test_emoji_and_words_keep_their_joiners():
    assert list(map(spelt_out, READABLE)) == READABLE


def test_nothing_else_hides():
    assert {text: spelt_out(text) for text in HIDING} == HIDING


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript_reads_the_pattern_alike_and_knows_no_other_ignorable():
    script = r"""
        const [pattern, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        const unseen = new RegExp(pattern, "gu");
        const all = Array.from({ length: 0x110000 }, (_, n) => String.fromCodePoint(n));
        const missed = all.filter((char) => /[\p{DI}\p{Cc}]/u.test(char) && !char.match(unseen));
        console.log(JSON.stringify([missed, texts.map((text) => text.match(unseen)?.length ?? 0)]));
    """
    texts = [*READABLE, *HIDING]
    asked = json.dumps([UNSEEN, texts]).encode()
    printed = subprocess.check_output(["node", "-e", script], input=asked)
    assert json.loads(printed) == [["\t"], [spelt_out(text).count("\\") for text in texts]]


def test_an_agents_numbered_text_hides_nothing():
    piece = Handed("id", "a\u200b.py", 1, 1, "", 1, None, False, "a\U000e0041\r2 b", False, [])
    assert numbered.text("", [piece]).split("\n")[1:] == [r"## a\u200b.py", r"1 a\U000e0041\r2 b"]
