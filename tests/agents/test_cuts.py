"""However an output is cut, before the hook or after it, no line outside it is credited.

Each case knows which characters reached the model, and which line of which file each belongs to.
"""

import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest

from auwai.adapters import ADAPTERS, claude, codex, sightings
from auwai.adapters.places import Places
from auwai.ledger import credit
from auwai.ledger.shifted_lines import Shifts
from tests.agents import payloads, transcripts
from tests.agents.support import module

CASES = 60
MARKERS = ["…31 tokens truncated…", "\n\n... [1200 characters truncated] ...\n\n"]


class Line(NamedTuple):
    path: str
    number: int
    printed: str


class Bench:
    """Two files, whose functions all end in the same line."""

    def __init__(self, project, ledger):
        self.project, self.work = project, ledger._work
        self.places, self.shifts = Places(project.root), Shifts(self.work.db, project.root)
        self.earned = 0

    def lines(self, random, longest):
        path = random.choice(["a.py", "b.py"])
        texts = (self.project.root / path).read_text().splitlines()
        first = random.randint(1, 60)
        last = min(first + random.randint(0, random.choice([15, 60, longest])), len(texts))
        return [Line(path, number, texts[number - 1]) for number in range(first, last + 1)]

    def command(self, random, longest=60):
        parts, lines = [], []
        for some in (self.lines(random, longest) for _ in range(random.randint(1, 2))):
            path, span = some[0].path, f"{some[0].number},{some[-1].number}p"
            if random.random() < 0.3:
                parts.append(f"nl -ba {path} | sed -n {span}")
                lines += (each._replace(printed=f"{each[1]:6}\t{each[2]}") for each in some)
            else:
                parts.append(f"sed -n {span} {path}")
                lines += some
        return "; ".join(parts), lines

    def check(self, calls, lines, kept, shifts=None):
        """`kept` has the ranges of characters that the model got."""
        shown, start = set(), 0
        for line in lines:
            end = start + len(line.printed)
            indented = end - len(line.printed.lstrip())
            if any(first <= indented and end <= last for first, last in kept):
                shown.add((line.path, line.number))
            start = end + 1
        seen = [each for call in calls for each in sightings.of_call(call, self.places, shifts)]
        sources = self.work.sources()
        for chunk, spans in credit.matching(self.work.db, sources, seen).items():
            texts = sources.text(chunk).split(b"\n")
            offsets = {n for first, last in spans for n in range(first, last + 1) if texts[n]}
            assert {(chunk.path, chunk.start_line + n) for n in offsets} <= shown
            self.earned += len(offsets)


@pytest.fixture
def bench(project):
    project.write("a.py", module("a", 100))
    project.write("b.py", module("b", 100))
    with project.ledger() as ledger:
        ledger.index()
        bench = Bench(project, ledger)
        yield bench
    assert bench.earned > 5 * CASES, "crediting nothing would pass too"


def whole(lines):
    return "\n".join(line.printed for line in lines)


def cut(random, text):
    """The text with nothing, its end, its middle or its start left out; and what is kept."""
    head, tail = sorted(random.randint(0, len(text)) for _ in range(2))
    marker = random.choice(MARKERS)
    return random.choice(
        [
            (text, [(0, len(text))]),
            (text[:head], [(0, head)]),
            (text[:head] + marker + text[tail:], [(0, head), (tail, len(text))]),
            (marker + text[tail:], [(tail, len(text))]),
        ]
    )


def call_of(payload):
    return next(calls for adapter in ADAPTERS if (calls := adapter.calls(payload)))


@pytest.mark.parametrize("agent", payloads.SHELLS)
def test_output_cut_before_the_hook(bench, agent):
    for seed in range(CASES):
        command, lines = bench.command(rng := random.Random(seed))
        output, kept = cut(rng, whole(lines))
        bench.check(call_of(payloads.SHELLS[agent](bench.project, command, output)), lines, kept)


@pytest.mark.parametrize("agent", payloads.READERS)
def test_a_file_cut_before_the_hook(bench, agent):
    for seed in range(CASES):
        lines = bench.lines(rng := random.Random(seed), 60)
        if agent == "copilot" and seed % 2:
            lines = [each._replace(printed=f"{each.number}. {each.printed}") for each in lines]
        text, kept = cut(rng, whole(lines))
        sent = payloads.READERS[agent](bench.project, lines[0].path, lines[0].number, text)
        bench.check(call_of(sent), lines, kept)


def kept_by_gemini(size):
    before, after = len("<untrusted_context>\nOutput: "), 56
    if before + size + after <= 40_000:
        return [(0, size)]
    return [(0, 8000 - before), (size + after - 32_000, size)]


KEPT_LATER = {
    "claude": lambda size: [(0, size if size <= 30_000 else 2000)],
    "cursor": lambda size: [(0, size)] * (size <= 40_000),
    "gemini": kept_by_gemini,
    "copilot": lambda size: [(0, size if size + 26 <= 20_480 else 500)],
    "vscode": lambda size: [(0, size)] * (size <= 8192),
}


@pytest.mark.parametrize("agent", KEPT_LATER)
def test_output_cut_after_the_hook(bench, agent):
    sizes = []
    for seed in range(CASES):
        command, lines = bench.command(random.Random(seed), longest=1200)
        sent = payloads.SHELLS[agent](bench.project, command, output := whole(lines))
        if agent == "claude" and len(output) > 30_000:
            sent["tool_response"]["persistedOutputPath"] = "/saved.txt"
        bench.check(call_of(sent), lines, KEPT_LATER[agent](len(output)))
        sizes.append(len(output))
    assert max(sizes) > 50_000


@pytest.mark.parametrize("form", ["Read", "Bash", "exec_command", "script", "script as JSON"])
def test_output_cut_in_a_transcript(bench, form):
    root = bench.project.root
    for seed in range(CASES):
        command, lines = bench.command(rng := random.Random(seed))
        if form == "Read":
            lines = [
                each._replace(printed=f"{each[1]}\t{each[2]}") for each in bench.lines(rng, 60)
            ]
        output, kept = cut(rng, whole(lines))
        if form in ("Read", "Bash"):
            given = {"file_path": lines[0].path} if form == "Read" else {"command": command}
            adapter, written = claude, transcripts.claude_call(root, form, given, output)
        else:
            adapter, written = codex, transcripts.codex_opening(root)
            output = json.dumps({"output": output}) if "JSON" in form else output
            written += (
                transcripts.codex_shell(command, output)
                if form == "exec_command"
                else transcripts.codex_script(root, {command: whole(lines)}, output)
            )
        calls = adapter.ADAPTER.transcripts.calls(written, Path("session.jsonl"))
        bench.check(calls, lines, kept, bench.shifts)
