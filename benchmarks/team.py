"""Ten authors' findings and reads, at two sizes: whether a query grows faster than its data."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import orjson

from auwai import store
from benchmarks import synthetic
from benchmarks.timing import AUWAI, Figure, Run, expect, run, summarise

AUTHORS = [f"reader{number}@example.com" for number in range(10)]
_CHUNKS_A_FINDING = 5
_SEVERITIES = ("High", "low", "medium", "low")


def _prepare(root: Path, findings: int) -> int:
    """Two authors read every second chunk, and one each of the rest. Returns how many two read."""
    index, file = root / ".auwai/chunks.jsonl", root / ".auwai/findings.jsonl"
    synthetic.write_index(index, findings * _CHUNKS_A_FINDING)
    synthetic.write_findings(file, index, _CHUNKS_A_FINDING)
    lines = [
        orjson.loads(line) | {"author": AUTHORS[n % 10], "severity": _SEVERITIES[n % 4]}
        for n, line in enumerate(file.read_bytes().splitlines())
    ]
    file.write_bytes(b"".join(map(synthetic.as_line, lines)))
    with store.Ledger(root) as ledger:
        ids = [chunk.id for chunk in ledger.chunks() if chunk.scope != "vendor"]
    for number, author in enumerate(AUTHORS):
        with patch.dict(os.environ, AUWAI_AUTHOR=author), store.Ledger(root) as ledger:
            ledger.read(*ids[number::10], *(ids[number - 1 :: 10] if number % 2 else ()))
    return len(ids[::2])


def figures(folder: Path, quick: bool) -> Iterator[Figure]:
    sizes = (200,) if quick else (2000, 20_000)
    read_twice = {size: _prepare(folder / str(size), size) for size in sizes}

    def once(size: int, command: str) -> Run:
        done = run([AUWAI, *command.split(), "--json"], folder / str(size))
        if command.startswith("status"):
            expect(done.json()["read_chunks"], read_twice[size])
        else:
            expect(done.lines(), rows[command](size))
        return done

    rows = {
        "findings --severity high": lambda size: size // 4,
        f"findings --by {AUTHORS[3]}": lambda size: size // 10,
        "findings --tag bug --grep release": lambda size: size,
        "activity": lambda size: len(AUTHORS),
    }
    for command in (*rows, "status --readers 2"):
        # In turn, so that a slow minute weighs on both sizes.
        rounds = [[once(size, command) for size in sizes] for _ in range(1 if quick else 5)]
        for size, runs in zip(sizes, zip(*rounds, strict=True), strict=True):
            yield summarise(f"{size:,} findings", command, "auwai", list(runs))
