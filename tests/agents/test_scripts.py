"""Codex's scripts: only what its transcript says was printed can be marked."""

import json

import pytest

from auwai.adapters import recipients
from auwai.adapters.printed import Printed
from auwai.formats.phrases import spelt_out
from tests.agents import transcripts
from tests.agents.support import module, symbols_read

pytest.importorskip("mcp")

from auwai.agents.ledger_server import Calls


class Codex:
    def __init__(self, project):
        self._calls, self._root = Calls(project.root, None, None, numbered=True), project.root
        self._lines = transcripts.codex_opening(project.root)

    def use(self, tool, **arguments):
        meta = {"callId": "exec-1", "threadId": "t1", "itemId": f"script {len(self._lines)}"}
        return self._calls.reply(tool, arguments, recipients.of_client("codex-mcp-client", meta))

    def end_script(self, printed=""):
        self._lines += transcripts.codex_script(self._root, {}, printed)
        transcripts.save(".codex/sessions/2026/03/01/rollout-2026-03-01T10-t1.jsonl", self._lines)


@pytest.mark.parametrize("base", [None, "HEAD"])
def test_done_waits_until_the_text_was_printed_whole(indexed, base):
    indexed.write("a.py", module("a", 6).replace("step 1", "edited"))
    codex = Codex(indexed)
    codex.use("plan", base=base)
    text = codex.use("next")
    assert codex.use("done", segment=1)["code"] == "not_shown"
    assert codex.use("next")["code"] == "not_shown", "a loop must end"
    for cut in (
        "",
        text.partition("a3 edited")[0],
        text.replace("a3 edited", "…9 tokens truncated…"),
    ):
        codex.end_script(cut)
        assert codex.use("done", segment=1)["code"] == "not_shown"
    codex.end_script("x" * 24_000 + text + "x" * 24_000)  # the model gets the ends of that
    assert codex.use("done", segment=1)["code"] == "not_shown"
    assert indexed.call("status", base=base).percent == 0
    codex.end_script(json.dumps({"content": [{"text": text}]}))
    codex.use("done", segment=1)
    assert indexed.call("status", base=base).percent == 100


def test_a_chunk_that_changed_meanwhile_does_not_hold_up_the_others(indexed):
    codex = Codex(indexed)
    codex.use("plan", path="src")
    codex.end_script(codex.use("next"))
    indexed.write("src/b.py", module("b", 3).replace("b1 step 1", "edited"))
    assert codex.use("done", segment=1)["changed"] == 1
    assert symbols_read(indexed) == "b0 b2"


def test_read_marks_what_an_earlier_script_printed(indexed):
    codex = Codex(indexed)
    codex.use("show", target="src")
    codex.end_script()
    text = codex.use("read", targets=["src"])
    assert "def b2" in text and symbols_read(indexed) == ""
    codex.end_script(text)
    assert codex.use("read", targets=["src"])["left"] == 0
    assert symbols_read(indexed) == "b0 b1 b2"


def test_a_text_is_found_in_every_form_that_a_script_may_print():
    text = "say(\"a\\n\", '\\\\')  # é 漢 👍\u200b\x1b \\\n\tname = C:\\new\\u\r\n\n}"
    numbered = "\n".join(f"{n} {spelt_out(line)}" for n, line in enumerate(text.split("\n"), 9))

    def escaped(value):
        return json.dumps(value, ensure_ascii=False)

    for form in (text, numbered, escaped(text), escaped(numbered), escaped(escaped(text))):
        assert Printed([form]).holds(text), form
        assert not Printed([form.replace("漢", "字")]).holds(text)
