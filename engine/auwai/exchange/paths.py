"""Finding the files that imported marks name."""

import posixpath
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from auwai.exchange import quotes
from auwai.exchange.marks import Marks, Spot
from auwai.exchange.versions import Revision
from auwai.formats.fields import file_path, inside
from auwai.git import checkout

_SAMPLE_FILES = 20


class Paths(NamedTuple):
    local: dict[str, str]  # `from_root` of each path as it is written
    assumptions: list[str]


def from_root(root: Path, written: str) -> str:
    """The path as the ledger spells it; "" for one outside the repository."""
    try:
        return file_path(root, written)
    except ValueError:
        return ""


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def of_marks(root: Path, version: Revision, marks: Marks) -> Paths:
    spots = [spot for remark in marks.remarks for spot in remark.spots]
    written = {mark.path for mark in marks.reviewed} | {spot.path for spot in spots}
    found = Paths({path: from_root(root, path) for path in written}, [])
    paths = found.local
    if prefix := checkout.prefix(root):  # the tool may have run at the top of the checkout
        for path, local in paths.items():
            if not version.has(local) and version.has(local.removeprefix(prefix)):
                paths[path] = local.removeprefix(prefix)
    _from_working_folder(root, version, marks, found)
    absolute = set(filter(_is_absolute, written))
    if not any(paths[path] for path in absolute):
        _from_another_machine(root, version, spots, absolute, found)
    return found


def _from_working_folder(root: Path, version: Revision, marks: Marks, found: Paths) -> None:
    """A scanner's paths count from where it ran, and few logs say where that was."""
    scanned = [each for each in marks.remarks if each.scanned and not each.commit]
    relative = {
        spot.path: spot
        for remark in reversed(scanned)
        for spot in reversed(remark.spots)
        if spot.path and not spot.without_base and not _is_absolute(spot.path)
    }
    if not relative or all(found.local[path] != from_root(root, path) for path in relative):
        return
    sample = [relative[path] for path in sorted(relative)[:_SAMPLE_FILES]]
    stated = _stated_folders(root, marks.folder)
    expected = max((_Fit.of(version, each, sample) for each in stated), key=lambda f: f.files)
    folder = expected.folder
    if expected.files < len(sample) and (better := _best_fit(version, sample, expected.files)):
        folder = better.folder
        where = folder or "the root"
        found.assumptions.append(f"the scan is assumed to have run in {where}, where its files are")
    if folder:
        found.local.update((path, from_root(root, f"{folder}/{path}")) for path in relative)


def _stated_folders(root: Path, written: str) -> list[str]:
    """Of a folder on another machine, any end may be the part that is in the repository."""
    with suppress(ValueError):
        return [inside(root, written)]
    names = written.strip("/").split("/")
    return ["/".join(names[cut:]) for cut in range(1, len(names) + 1)]


class _Fit(NamedTuple):
    folder: str
    files: int  # that are there, and have what the log quotes of them
    is_quoted: bool

    @classmethod
    def of(cls, version: Revision, folder: str, sample: list[Spot]) -> "_Fit":
        paths = (posixpath.normpath(posixpath.join(folder, spot.path)) for spot in sample)
        verdicts = [
            quotes.find(spot, version.file(path).lines).is_current if spot.snippet else None
            for spot, path in zip(sample, paths, strict=True)
            if version.has(path)
        ]
        return cls(folder, len(verdicts) - verdicts.count(False), True in verdicts)


def _best_fit(version: Revision, sample: list[Spot], to_beat: int) -> _Fit | None:
    """One name that is found elsewhere is no evidence: its own file may have been deleted."""
    by_name = defaultdict(list)
    for spot in sample:
        by_name[posixpath.basename(spot.path)].append("/" + posixpath.normpath(spot.path))
    holding = Counter(
        f"/{path}".removesuffix(end).lstrip("/")
        for path in version.paths()
        for end in by_name.get(posixpath.basename(path), ())
        if f"/{path}".endswith(end)
    )
    least = max(to_beat, len(sample) // 2)
    likeliest = (folder for folder, files in holding.most_common(50) if files > least)
    fits = [_Fit.of(version, folder, sample) for folder in likeliest]
    most = max((fit.files for fit in fits), default=0)
    best = [fit for fit in fits if fit.files == most > least]
    return best[0] if len(best) == 1 and (most > 1 or best[0].is_quoted) else None


def _from_another_machine(
    root: Path, version: Revision, spots: list[Spot], absolute: set[str], found: Paths
) -> None:
    paths = found.local
    based = {spot.path: spot.without_base for spot in spots if spot.without_base}
    foreign = absolute & based.keys() if any(paths.values()) else absolute
    folder = _likeliest_root(version, foreign)
    for path in foreign:
        if not folder:
            paths[path] = from_root(root, based.get(path, ""))
        elif path.startswith(folder):
            paths[path] = from_root(root, path.removeprefix(folder))
    if folder and any(paths[path] != based.get(path) for path in foreign):
        found.assumptions.append(f"{folder} is assumed to be a checkout of this repository")


def _likeliest_root(version: Revision, paths: set[str]) -> str:
    matches = Counter(
        "/".join(names[:cut]) + "/"
        for names in (path.split("/") for path in sorted(paths))
        for cut in range(1, min(len(names), 64))
        if version.has("/".join(names[cut:]))
    )
    return max(matches, key=lambda folder: (matches[folder], -len(folder)), default="")
