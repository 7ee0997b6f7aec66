"""How many tokens must be read again when one release replaces another.

Run: python -m benchmarks.rereading [--quick]
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from auwai import store
from auwai.formats.source import read_lines
from auwai.formats.tokens import estimate_tokens
from auwai.repo import Config
from benchmarks import releases

RELEASES = (
    ("click", "8.2.1", "8.3.0"),
    ("httpx", "0.27.2", "0.28.0"),
    ("rich", "14.0.0", "14.1.0"),
)
WAYS = ("by_file", "by_chunk", "with_diffs", "added_lines")


def measure(folder: Path, quick: bool) -> list[dict[str, Any]]:
    """A row for each pair of releases: the new one's `tokens`, and those to read again."""
    folder = Path(tempfile.mkdtemp(prefix="rereading-", dir=folder)).resolve()
    pairs = generated(folder) if quick else _downloaded(folder)
    return [
        {"project": name, "old": old.name, "new": new.name, **_compare(old, new)}
        for name, old, new in pairs
    ]


def _downloaded(folder: Path) -> Iterator[tuple[str, Path, Path]]:
    for name, old, new in RELEASES:
        yield name, *(releases.from_pypi(name, version, folder) for version in (old, new))


def generated(folder: Path) -> Iterator[tuple[str, Path, Path]]:
    rng = random.Random(1)
    old, new = folder / "generated" / "1", folder / "generated" / "2"
    for module in range(8):
        before, after = [], []
        for function in range(8):
            lines = [f"def step_{module}_{function}(state):\n"]
            lines += [f"    state.add({rng.randrange(9999)})\n" for _ in range(rng.randint(5, 50))]
            before += [*lines, "\n\n"]
            if module % 2 and rng.random() < 0.3:
                lines.insert(rng.randrange(1, len(lines)), "    state.check()\n")
            after += [*lines, "\n\n"]
        for tree, content in ((old, before), (new, after)):
            tree.mkdir(parents=True, exist_ok=True)
            (tree / f"module_{module}.py").write_text("".join(content))
    yield "generated", old, new


def _compare(old: Path, new: Path) -> dict[str, int]:
    root = old.parent / "work"
    shutil.copytree(old, root / "code")
    (root / ".auwai").mkdir()
    with store.Ledger(root) as ledger:
        ledger.index()
        ledger.read("code")
        shutil.rmtree(root / "code")
        shutil.copytree(new, root / "code")
        ledger.index()
        counted = [chunk for chunk in ledger.chunks() if chunk.scope in Config().counted_scopes]
        by_chunk = ledger.plan().tokens
        ledger.plan(diffs=True)
        with_diffs = 0
        while (segment := ledger.next()).segment is not None:
            with_diffs += segment.tokens
            ledger.done(segment.segment)
        if ledger.status().percent != 100:
            raise RuntimeError(f"the plan for {new} ended short of 100%")
    added = {}
    for path in {chunk.path for chunk in counted}:
        before, after = (read_lines(tree, path.removeprefix("code/")) or [] for tree in (old, new))
        if before != after:
            added[path] = estimate_tokens(b"\n".join(_added(before, after)))
    return {
        "tokens": sum(chunk.tokens for chunk in counted),
        "by_file": sum(chunk.tokens for chunk in counted if chunk.path in added),
        "by_chunk": by_chunk,
        "with_diffs": with_diffs,
        "added_lines": sum(added.values()),
    }


def _added(before: list[bytes], after: list[bytes]) -> Iterator[bytes]:
    for tag, _, _, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag != "equal":
            yield from after[start:end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="generated trees; no download")
    with tempfile.TemporaryDirectory() as folder:
        for row in measure(Path(folder), parser.parse_args().quick):
            shares = (f"{way} {row[way]:,} ({row[way] / row['by_file']:.0%})" for way in WAYS)
            print(f"{row['project']} {row['old']} to {row['new']}, {row['tokens']:,} tokens:")
            print("  " + ", ".join(shares))


if __name__ == "__main__":
    main()
