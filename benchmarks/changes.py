"""Reviewing real changes: whether every line is in a unit, how much is handed out, and how much
of a formatter's run is taken for layout.

Run: python -m benchmarks.changes [--quick]. It needs npm.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from auwai import store
from benchmarks import releases, rereading
from benchmarks.timing import AUWAI, expect

PYPI = (
    ("click", ("8.1.7", "8.2.1", "8.3.0")),
    ("httpx", ("0.26.0", "0.27.2", "0.28.0")),
)
NPM = (
    ("express", "JavaScript", "", ("4.18.2", "4.21.2", "5.0.1")),
    ("rxjs", "TypeScript", "src", ("7.4.0", "7.5.7", "7.8.1")),
    ("better-sqlite3", "C++", "src", ("12.2.0", "12.4.1", "12.5.0")),
    ("@openzeppelin/contracts", "Solidity", "token", ("4.9.6", "5.0.2", "5.1.0")),
)
_FORMATTERS = ("black==25.1.0",)
_PRETTIER = "3.6.2"
_MOST_HANDED = 1.1  # times the size of `git diff`


def git(root: Path, *arguments: str) -> str:
    who = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
    done = subprocess.run(["git", *who, *arguments], cwd=root, check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def commit(root: Path, tree: Path | None = None) -> None:
    if tree:
        shutil.rmtree(root / "code", ignore_errors=True)
        shutil.copytree(tree, root / "code")
    for arguments in (("init", "-q"), ("add", "--all"), ("commit", "-qm", "next")):
        git(root, *arguments)


def measure(folder: Path, quick: bool) -> dict[str, list[dict[str, Any]]]:
    folder = Path(tempfile.mkdtemp(prefix="changes-", dir=folder)).resolve()
    if quick:
        histories = [(name, "Python", [old, new]) for name, old, new in rereading.generated(folder)]
    else:
        histories = list(_downloaded(folder))
    rows = []
    for name, language, trees in histories:
        for number, (old, new) in enumerate(pairwise(trees)):
            root = folder / "work" / name / str(number)
            commit(root, old)
            commit(root, new)
            rows.append({"project": name, "language": language, "step": number + 1} | _review(root))
    latest = {name: trees[-1] for name, _, trees in histories}
    return {"histories": rows, "layout": list(_layouts(folder, latest, quick))}


def _downloaded(folder: Path) -> Iterator[tuple[str, str, list[Path]]]:
    for name, versions in PYPI:
        yield name, "Python", [releases.from_pypi(name, each, folder) for each in versions]
    for name, language, inside, versions in NPM:
        yield name, language, [releases.from_npm(name, each, folder, inside) for each in versions]


def _review(root: Path) -> dict[str, Any]:
    """Of the last commit."""
    # A copy for the command, which hands out less at a time and so would cut the API's leases.
    printed = _printed(shutil.copytree(root, root.with_name(f"{root.name}-command")))
    with store.Ledger(root) as ledger:
        units = ledger.changes("HEAD~", patch=True)
        ledger.plan(base="HEAD~")
        handed = 0
        while (segment := ledger.next()).segment is not None:
            handed += sum(len((each.text or "").encode()) for each in segment.chunks)
            ledger.done(segment.segment)
        expect(ledger.status(base="HEAD~").percent, 100)
    size = len(git(root, "diff", "HEAD~").encode())
    expect(handed <= _MOST_HANDED * size, True)
    lines = list(_changed_lines(git(root, "diff", "--unified=0", "HEAD~")))
    ratios = {"handed": round(handed / size, 2), "printed": round(printed / size, 2)}
    return {"units": len(units), "diff_bytes": size, **ratios, **_accounted(root, lines, units)}


def _printed(root: Path) -> int:
    """The bytes that `auwai next` prints, headings included, until the change is reviewed."""
    printed = 0
    with store.Ledger(root) as ledger:
        ledger.plan(base="HEAD~")
        while ledger.status(base="HEAD~").percent < 100:
            page = subprocess.check_output([AUWAI, "next"], cwd=root, stderr=subprocess.DEVNULL)
            printed += len(page)
            ledger.done(int(page.split()[1]))  # "Segment 3 ..."
    return printed


def _changed_lines(diff: str) -> Iterator[tuple[str, str, int, str]]:
    """Sign, path, number and text of each that is not blank."""
    paths, numbers = {"-": "", "+": ""}, {"-": 0, "+": 0}
    in_header = False
    for line in diff.split("\n"):
        sign = line[:1]
        if line.startswith("diff --git"):
            in_header = True
        elif hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            numbers, in_header = {"-": int(hunk[1]), "+": int(hunk[2])}, False
        elif sign in paths and in_header:
            paths[sign] = line[6:].removesuffix("\t")
        elif sign in paths:
            if line[1:].strip():
                yield sign, paths[sign], numbers[sign], line[1:].strip()
            numbers[sign] += 1


def _accounted(
    root: Path, lines: Sequence[tuple[str, str, int, str]], units: Sequence[store.Unit]
) -> dict[str, int]:
    """Git may lay a change on a neighbour's identical line, such as its `}`, or show a chunk that
    stayed as moved. Those lines are `shifted`: the proof for them is that, outside the units, the
    two files have the very same lines."""
    covered: dict[tuple[str, str | None], set[int]] = {}
    whole = set()
    for unit in units:
        for key, first, last in (
            (("-", unit.old_path), unit.old_start_line, unit.old_end_line),
            (("+", unit.path), unit.start_line, unit.end_line),
        ):
            covered.setdefault(key, set()).update(range(first or 0, (last or 0) + 1))
            if unit.kind == "file" and unit.text:
                whole.add(key)
    outside = [e for e in lines if e[:2] not in whole and e[2] not in covered.get(e[:2], ())]
    earlier = {u.path: u.old_path for u in units if u.kind == "moved" and u.start_line is None}
    later = {old: new for new, old in earlier.items()}
    for new in {path if sign == "+" else later.get(path, path) for sign, path, _, _ in outside}:
        old = earlier.get(new) or new
        sides = (
            ("-", old, git(root, "show", f"HEAD~:{old}")),
            ("+", new, git(root, "show", f"HEAD:{new}")),
        )
        before, after = (
            [
                line
                for number, line in enumerate(text.split("\n"), 1)
                if line.strip() and number not in covered.get((sign, path), ())
            ]
            for sign, path, text in sides
        )
        expect(after, before)
    return {"lines": len(lines), "shifted": len(outside)}


def _layouts(folder: Path, trees: dict[str, Path], quick: bool) -> Iterator[dict[str, Any]]:
    ruff = [
        str(Path(sys.executable).with_name("ruff")),
        "format",
        "-q",
        "--no-cache",
        "--line-length",
    ]
    runs = [("generated", "ruff, 12 columns", [*ruff, "12"])]
    if not quick:
        tools = folder / "tools"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--target", tools, *_FORMATTERS],
            check=True,
        )
        black = ["env", f"PYTHONPATH={tools}", sys.executable, "-m", "black", "-q", "--line-length"]
        program = releases.from_npm("prettier", _PRETTIER, folder, "bin/prettier.cjs")
        prettier = ["node", str(program), "--log-level", "error", "--write"]
        runs = [
            *((name, "black, 120 columns", [*black, "120"]) for name, _ in PYPI),
            *((name, "ruff, 60 columns", [*ruff, "60"]) for name, _ in PYPI),
            *((name, "prettier, 80 columns", prettier) for name in ("express", "rxjs")),
        ]
    for number, (name, formatter, command) in enumerate(runs):
        root = folder / "formatted" / str(number)
        commit(root, trees[name])
        code = [each for each in (root / "code").rglob("*") if each.suffix in (".py", ".js", ".ts")]
        subprocess.run([*command, *map(str, code)], cwd=root, check=True)
        with store.Ledger(root) as ledger:
            kinds = Counter(unit.kind for unit in ledger.changes("HEAD"))
        share = round(100 * kinds["layout"] / kinds.total())
        yield {"project": name, "formatter": formatter, "units": kinds.total(), "percent": share}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="generated trees; no download")
    with tempfile.TemporaryDirectory() as folder:
        for rows in measure(Path(folder), parser.parse_args().quick).values():
            print(*map(json.dumps, rows), sep="\n")


if __name__ == "__main__":
    main()
