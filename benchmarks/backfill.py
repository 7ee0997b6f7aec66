"""`backfill` of one long transcript. Its figures are processor time and peak memory."""

import random
import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from auwai import store
from benchmarks.timing import AUWAI, expect, run

_FILES, _FUNCTIONS = 20, 50
_MOST_MEGABYTES = 150
_TIME = "2026-03-01T10:00:00.000Z"

Lines = list[dict[str, Any]]
Agent = Callable[[Path, int, int, list[str]], Lines]  # the file, the call, the first line, the text


def _function(name: str) -> list[str]:
    steps = [f"    total = combine(total, '{name}, step {n}', weight={n})" for n in range(8)]
    return [f"def {name}(total):", *steps, "    return total", "", ""]


def _source(file: int) -> list[str]:
    return [line for n in range(_FUNCTIONS) for line in _function(f"work_{file}_{n}")]


def _claude(file: Path, call: int, first: int, text: list[str]) -> Lines:
    """As in a subagent's file, where the text stands only once."""
    id, rows = f"toolu_{call:024}", (f"{n}\t{line}" for n, line in enumerate(text, first))
    use = {"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": str(file)}}
    result = {"type": "tool_result", "tool_use_id": id, "content": "\n".join(rows)}
    shared = {"sessionId": "bench", "cwd": str(file.parent), "timestamp": _TIME}
    return [
        {"type": "assistant", "message": {"content": [use]}} | shared,
        {"type": "user", "message": {"content": [result]}} | shared,
    ]


def _codex(file: Path, call: int, first: int, text: list[str]) -> Lines:
    command = {"cmd": f"sed -n '{first},{first + len(text) - 1}p' {file.name}"}
    items = [
        {
            "type": "function_call",
            "name": "exec_command",
            "arguments": orjson.dumps(command).decode(),
        },
        {"type": "function_call_output", "output": "\n".join(["Wall time: 0", "Output:", *text])},
    ]
    opening = {"type": "session_meta", "payload": {"id": "bench", "cwd": str(file.parent)}}
    id = {"call_id": f"call_{call:024}"}
    lines = [{"type": "response_item", "timestamp": _TIME, "payload": each | id} for each in items]
    return lines if call else [opening, *lines]


def _calls(agent: Agent, root: Path) -> Iterator[tuple[Lines, set[tuple[int, int]]]]:
    """Each call's lines, and the functions that it shows."""
    sources, chance = [_source(file) for file in range(_FILES)], random.Random(1)
    for call in range(2**32):
        file, first = chance.randrange(_FILES), chance.randrange(_FUNCTIONS)
        shown = range(first, chance.randint(first + 1, _FUNCTIONS))
        text = sources[file][12 * shown.start : 12 * shown.stop]
        yield agent(root / f"m{file}.py", call, 12 * first + 1, text), {(file, n) for n in shown}


def _write(path: Path, agent: Agent, root: Path, size: int) -> dict[str, int]:
    """Returns what `backfill` must say of it."""
    calls, chunks = 0, set()
    with path.open("wb") as transcript:
        for lines, shown in _calls(agent, root):
            transcript.writelines(orjson.dumps(line) + b"\n" for line in lines)
            calls, chunks = calls + 1, chunks | shown
            if transcript.tell() >= size:
                break
    return {"transcripts": 1, "sessions": 1, "calls": calls, "chunks": len(chunks)}


def _index(root: Path) -> None:
    """Every file has gained a line since the transcript, so all that was shown has moved."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    run(["git", "init"], root)
    for file in range(_FILES):
        (root / f"m{file}.py").write_text("\n".join(["", *_source(file)]))
    with store.Ledger(root) as ledger:
        ledger.index()


def measure(folder: Path, quick: bool) -> dict[str, Any]:
    root, transcript, figures = folder / "project", folder / "transcript.jsonl", {}
    for name, agent in {"Claude Code": _claude, "Codex": _codex}.items():
        for megabytes in [1] if quick else [10, 50, 100]:
            expected, runs = _write(transcript, agent, root, megabytes * 10**6), []
            for _ in range(1 if quick else 3):
                _index(root)
                runs.append(run([AUWAI, "backfill", transcript, "--json"], root))
                expect(runs[-1].json(), expected)
            peak = max(each.megabytes for each in runs)
            expect(peak < _MOST_MEGABYTES, True)
            again = run([AUWAI, "backfill", transcript, "--json"], root)
            expect(again.json()["calls"], 0)
            figures[f"{name}, {megabytes} MB"] = {
                "calls": expected["calls"],
                "cpu_seconds": round(statistics.median(each.cpu_seconds for each in runs), 2),
                "megabytes": round(peak),
                "cpu_seconds_again": round(again.cpu_seconds, 2),
            }
    return figures
