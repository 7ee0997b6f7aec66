"""Indexing real trees."""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import bulk, editing
from benchmarks.ledger import FLOOR
from benchmarks.timing import AUWAI, Figure, Run, expect, measure, run

RIVAL = "code-review-graph"
_FIRST = "e152244"  # the commit of our first release, against which two targets are set
_STDLIB = Path(sysconfig.get_path("stdlib"))
_NOT_SOURCE = ("__pycache__", "site-packages", "lib-dynload", "config-*")
# Together, a repository of a few hundred files.
_PACKAGES = (
    "asyncio concurrent ctypes email http importlib json logging multiprocessing unittest xml"
)


def _commit(root: Path) -> None:
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    for arguments in (
        ("init",),
        ("add", "--all"),
        (*who, "-c", "gc.auto=0", "commit", "-m", "Snapshot"),
    ):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


def _copy(root: Path, packages: list[str]) -> str:
    for package in packages:
        ignore = shutil.ignore_patterns(*_NOT_SOURCE)
        shutil.copytree(_STDLIB / package, root / package, ignore=ignore)
    count = sum(path.is_file() for path in root.rglob("*"))
    _commit(root)
    return f"{count:,} files"


def _ours(root: Path, subject: str, edited: str, runs: int) -> Iterator[Figure]:
    def index(_: int) -> Run:
        shutil.rmtree(root / ".auwai", ignore_errors=True)
        done = run([AUWAI, "index", "--json"], root, with_workers=True)
        expect(done.json()["added"] == done.json()["chunks"] > 0, True)
        return done

    def refresh(number: int) -> Run:
        editing.add_function(root / edited, f"ours_{number}")
        done = run([AUWAI, "refresh", "--json"], root)
        expect([done.json()[key] for key in ("parsed_files", "added", "removed")], [1, 1, 0])
        return done

    yield measure(subject, "index", "auwai", runs, index)
    yield measure(subject, "refresh after a one-file edit", "auwai", max(runs, 3), refresh)


def _rival(root: Path, subject: str, edited: str, runs: int, program: Path) -> Iterator[Figure]:
    def checked(command: str, symbol: str) -> Callable[[int], Run]:
        def once(number: int) -> Run:
            if command == "build":
                shutil.rmtree(root / f".{RIVAL}", ignore_errors=True)
            else:
                editing.add_function(root / edited, f"{symbol}{number}")
            # It keeps a registry in the home folder.
            home = ("env", f"HOME={root.parent}")
            done = run([*home, program, command, "--skip-flows"], root, with_workers=True)
            name = symbol if command == "build" else f"{symbol}{number}"
            stored = (path.read_bytes() for path in (root / f".{RIVAL}").glob("graph.db*"))
            expect(any(name.encode() in content for content in stored), True)
            return done

        return once

    yield measure(subject, "index", RIVAL, runs, checked("build", "py_scanstring"))
    yield measure(
        subject, "refresh after a one-file edit", RIVAL, runs, checked("update", "rival_")
    )


def installed(folder: Path, requirement: str, name: str) -> Path:
    """The program `name`, in an environment of its own."""
    if not (program := folder / "bin" / name).exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", requirement], check=True)
    return program


def figures(folder: Path, cache: Path, quick: bool) -> Iterator[Figure]:
    root, edited = folder / "packages", "json/decoder.py"
    subject = "standard library packages, " + _copy(root, ["json"] if quick else _PACKAGES.split())
    yield from _ours(root, subject, edited, 1 if quick else 5)
    if quick:
        yield from editing.figures(root, subject, edited, 1)
        yield from editing.call_figures(
            root, subject, ["json/decoder.py::JSONDecoder.raw_decode"], 1
        )
        yield from editing.change_figures(root, subject, "json/*.py", (2,), 1)
        yield from bulk.figures(root, subject, "json", 1, {"auwai": AUWAI})
    else:
        shutil.rmtree(root / ".auwai")
        rival = installed(cache / RIVAL, f"{RIVAL}==2.3.9", RIVAL)
        yield from _rival(root, subject, edited, 5, rival)
        root = folder / "stdlib"
        yield from _ours(root, "standard library, " + _copy(root, ["."]), edited, 3)


def linux_figures(folder: Path, cache: Path, tarball: Path) -> Iterator[Figure]:
    history = Path(__file__).resolve().parents[1].as_uri()
    first = installed(cache / _FIRST, f"git+{history}@{_FIRST}", "auwai")
    subprocess.run(["tar", "-xf", tarball, "-C", folder], check=True)
    root = next(path for path in folder.iterdir() if path.is_dir())
    # Debian's copy ignores everything at its top level.
    (root / ".gitignore").unlink()
    subject = f"{root.name}, {sum(path.is_file() for path in root.rglob('*')):,} files"
    _commit(root)
    yield from _ours(root, subject, "kernel/fork.c", 1)
    yield from editing.figures(root, subject, "kernel/fork.c", 9)
    called = (f"kernel/fork.c::{name}" for name in ("copy_process", "kernel_clone", "mmput"))
    yield from editing.call_figures(root, subject, list(called), 5)
    yield from editing.change_figures(root, subject, "fs/**/*.c", (10, 100, 1000), 7)
    yield from bulk.figures(root, subject, "drivers/net", 5, {"auwai": AUWAI, _FIRST: first})

    def bare(_: int) -> Run:
        done = run([*FLOOR, "tree-sitter"], root)
        expect(done.json() > 1000, True)
        return done

    yield measure(subject, "index", "floor", 1, bare)
