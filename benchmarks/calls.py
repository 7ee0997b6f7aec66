"""How right `callees` is, by jedi on Python packages and by Go's type checker on its library.

An oracle prints a line for each call that it understands: the path, line and column of the name,
and the definitions in the tree that it may be, each as a path, a line and a name.
"""

import json
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from auwai.store import Call, Ledger
from benchmarks.indexing import installed
from benchmarks.releases import from_pypi
from benchmarks.timing import expect

_PACKAGES = {"httpx": "0.28.1", "click": "8.3.0", "rich": "14.1.0", "jinja2": "3.1.6"}
_GO_FOLDERS = ("go", "net")
_ORACLES = Path(__file__).with_name("oracles")
_CONSTRUCTORS = ("", ".__init__", ".__new__")


def measure(folder: Path, cache: Path, quick: bool) -> Iterator[dict[str, Any]]:
    python = installed(cache / "jedi", "jedi==0.19.2", "python")
    for name, version in {"itsdangerous": "2.2.0"}.items() if quick else _PACKAGES.items():
        root = from_pypi(name, version, folder)
        for stubs in python.parents[1].glob(f"lib/**/typeshed/third_party/*/{name}"):
            shutil.rmtree(stubs)  # of an old release, which jedi would take for the package
        said = _printed([python, _ORACLES / "by_jedi.py"], root)
        yield {"code": f"{name} {version}", "by": "jedi", **score(root, said)}
    if quick:
        return
    library = Path(_printed(["go", "env", "GOROOT"], folder).strip(), "src")
    for name in _GO_FOLDERS:
        left_out = shutil.ignore_patterns("testdata", "*_test.go")
        root = shutil.copytree(library / name, folder / "go" / name, ignore=left_out)
        (root / "go.mod").write_text(f"module {name}\n")
        said = _printed(["go", "run", _ORACLES / "by_go_types.go", name], folder)
        yield {"code": f"Go's {name}/...", "by": "go/types", **score(root, said)}


def _printed(command: list[Any], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def score(root: Path, said: str) -> dict[str, Any]:
    counts = Counter(outcome for outcome, _ in outcomes(root, said))
    calls = sum(counts[each] for each in ("certain", "possible", "missed", "mistaken"))
    checked = counts["certain"] + counts["mistaken"] + counts["invented"]
    expect(calls > 0 and checked > 0, True)
    return {
        "calls": calls,
        "certain ones that are right": round(counts["certain"] / checked, 4),
        "certain": round(counts["certain"] / calls, 4),
        "found": round((counts["certain"] + counts["possible"]) / calls, 4),
    }


def outcomes(root: Path, said: str) -> Iterator[tuple[str, object]]:
    """For each call that either takes to be to a definition of the tree."""
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    ours: dict[object, list[Call]] = defaultdict(list)
    with Ledger(root) as ledger:
        ledger.index()
        chunks = list(ledger.chunks())
        for call in ledger.callees("."):
            ours[call.call_path, call.line, call.column].append(call)
    at = {(c.path, n): c.symbol for c in chunks for n in range(c.start_line, c.end_line + 1)}
    for path, line, column, inside in map(json.loads, said.splitlines()):
        # A nested function is a part of its chunk, and a method of an interface has no code.
        right = {
            (file, at[file, first] + ending)
            for file, first, name in inside
            if at[file, first].rpartition(".")[2] == name
            for ending in _CONSTRUCTORS
        }
        calls = ours[path, line, column]
        found = {(call.path, call.symbol) for call in calls}
        certain = {(call.path, call.symbol) for call in calls if call.certain}
        if certain:
            outcome = "certain" if certain <= right else "mistaken" if right else "invented"
        elif right:
            outcome = "possible" if found & right else "missed"
        else:
            continue
        yield outcome, (path, line, column, inside, certain)
