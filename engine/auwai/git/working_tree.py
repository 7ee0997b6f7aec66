"""The files on disk that git sees: tracked ones, and untracked ones that are not ignored."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from auwai.errors import GitError
from auwai.formats import files
from auwai.git import checkout, command
from auwai.git.commits import SUBMODULE
from auwai.git.folders import is_checkout
from auwai.git.ignore import IgnoreRules, is_ignored, read_gitignore
from auwai.git.snapshot import Names, is_within, way_to

_OUTSIDE = re.compile(r"(?:^|/)(?:\.git|\.\.|)(?:/|\Z)")
# git tries every argument on every file, and a command line has a limit.
_MOST_ARGUMENTS = 100


@dataclass
class _Listing:
    """One repository's files, without those of the repositories inside it."""

    names: Names = field(default_factory=dict)
    repositories: list[str] = field(default_factory=list)
    ignored: list[str] | None = None  # folders; only a walk learns of them for free


class WorkingTree:
    """A snapshot of the files as they are. Where git fails the folders are walked instead, and
    `.git` is listed with git's words."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def names(self, only: Collection[str] | None = None) -> Names:
        """The files that git sees; with `only`, those at or under these paths."""
        given = {"."} if only is None else {PurePath(path).as_posix() for path in only}
        wanted = {""} if "." in given else {path for path in given if not _OUTSIDE.search(path)}
        return _names(self.root, wanted, outermost=True)

    def left_out(self, name: str) -> bytes:
        """Git's copy of a file that is outside the sparse checkout; else nothing."""
        is_sparse = checkout.around(self.root) and self.names([name]).get(name) == files.SPARSE
        return command.run(self.root, "cat-file", "blob", f":./{name}") if is_sparse else b""

    def ignored_folders(self) -> set[str]:
        """Folders in which no change can alter `names`."""
        return set(_ignored(self.root, outermost=True))


def _names(root: Path, wanted: set[str], outermost: bool = False) -> Names:
    listing = _list(root, wanted, outermost)
    names = listing.names
    if "" not in wanted:
        names = {name: names[name] for name in names if name == ".git" or is_within(name, wanted)}
    for folder in listing.repositories:
        whole = is_within(folder, wanted)
        if not checkout.is_linked_worktree(root, folder):
            inside = {path[len(folder) + 1 :] for path in wanted if path.startswith(folder + "/")}
            inner = _names(root / folder, {""} if whole else inside)
            names.update((f"{folder}/{name}", why) for name, why in inner.items())
        elif whole:
            names[folder] = files.LINKED_WORKTREE
    return names


def _ignored(root: Path, outermost: bool = False) -> Iterator[str]:
    listing = _list(root, {""}, outermost)
    yield ".git"
    yield from _ignored_by_git(root) if listing.ignored is None else listing.ignored
    for folder in listing.repositories:
        if checkout.is_linked_worktree(root, folder):
            yield folder
        else:
            yield from (f"{folder}/{path}" for path in _ignored(root / folder))


def _list(root: Path, wanted: set[str], outermost: bool) -> _Listing:
    if not wanted:
        return _Listing()
    try:
        return _ask_git(root, wanted) if _git_sees(root, outermost) else _walk(root, wanted)
    except GitError as error:
        listing = _walk(root, wanted)
        listing.names[".git"] = f"{files.GIT_FAILED}: {error}"
        return listing


def _git_sees(root: Path, outermost: bool) -> bool:
    """Whether `root` is a work tree, or a folder that the work tree around it does not ignore."""
    if not (checkout.around(root) if outermost else is_checkout(root)):
        return False
    answer = command.run(root, "rev-parse", "--is-inside-work-tree", "--show-prefix")
    if answer.strip() == b"true":
        return True
    inside = outermost and answer.startswith(b"true")
    return inside and command.ask(root, "check-ignore", "-q", ".") is None


def _ask_git(root: Path, wanted: set[str]) -> _Listing:
    paths = []
    if "" not in wanted and len(wanted) <= _MOST_ARGUMENTS:
        # git names an inner repository only when asked for it, not for a path inside it.
        for path in wanted:
            around = (each for each in way_to(path) if os.path.lexists(root / each / ".git"))
            paths.append(next(around, path))
    options = ("-z", "-t", "--stage", "--others", "--exclude-standard")
    done = command.attempt(root, "--literal-pathspecs", "ls-files", *options, "--", *paths)
    # An entry is "? NAME", or "TAG MODE BLOB STAGE<tab>NAME". One pass in C beats a loop here.
    listed = "\0" + os.fsdecode(command.checked(done))
    names: Names = dict.fromkeys(re.findall(r"\0(?:\? |[^\t]*\t)([^\0]+)", listed))
    for name in re.findall(r"\0S [^\t]*\t([^\0]+)", listed):
        names[name] = None if os.path.lexists(root / name) else files.SPARSE
    inner = re.findall(rf"\0(?:[^?] {SUBMODULE} [^\t]*\t|\? (?=[^\0]*/\0))([^\0]+)", listed)
    # A file or a link may have taken a submodule's place.
    inner = [n for n in inner if not (os.path.isfile(root / n) or os.path.islink(root / n))]
    for name in inner:
        names.pop(name, None)
    repositories = {name.rstrip("/") for name in inner}
    for folder in re.findall(r"could not open directory '(.*)/'", os.fsdecode(done.stderr)):
        names[folder] = files.UNREADABLE

    # git's index may name files in a folder that has since become a link to somewhere else.
    parents = {name.rpartition("/")[0] for name in names} | repositories
    if unreal := _unreal(root, parents):
        names = {name: names[name] for name in names if name.rpartition("/")[0] not in unreal}
    repositories -= unreal
    present = {folder for folder in repositories if os.path.lexists(root / folder / ".git")}
    for folder in repositories - present:
        names[folder] = files.ABSENT_SUBMODULE
    return _Listing(names, sorted(present))


def _unreal(root: Path, paths: set[str]) -> set[str]:
    """The folders that are not the repository's own, or are reached through a symlink."""
    on_the_way: set[str] = set()
    for path in paths:
        while path and path not in on_the_way:
            on_the_way.add(path)
            path = path.rpartition("/")[0]
    bad = {each for each in on_the_way if _OUTSIDE.search(each) or os.path.islink(f"{root}/{each}")}
    return {path for path in paths if not bad.isdisjoint(way_to(path))} if bad else set()


def _ignored_by_git(root: Path) -> list[str]:
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listed = command.run(root, "ls-files", *options).split(b"\0")
    # That also names folders which merely hold nothing but ignored files today.
    asked = b"".join(b"./%s\0" % path[:-1] for path in listed if path.endswith(b"/"))
    confirmed = command.ask(root, "check-ignore", "-z", "--stdin", input=asked) or b""
    return [path[2:] for path in os.fsdecode(confirmed).split("\0")[:-1]]


def _walk(root: Path, wanted: set[str]) -> _Listing:
    names: Names = {}
    repositories, ignored = [], []
    on_the_way = {each for path in wanted for each in way_to(path)}
    pending: list[tuple[str, IgnoreRules]] = [("", ())]
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError:
            names[folder[:-1] or "."] = files.UNREADABLE
            continue
        if folder and ".git" in entries:
            repositories.append(folder[:-1])
            continue
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            rules = ((folder, read_gitignore(root / folder / ".gitignore")), *rules)
        for name, entry in entries.items():
            path = folder + name
            if name == ".git" or not (path in on_the_way or is_within(path, wanted)):
                continue
            if entry.is_dir(follow_symlinks=False):
                if is_ignored(path, True, rules):
                    ignored.append(path)
                else:
                    pending.append((path + "/", rules))
            elif (entry.is_symlink() or entry.is_file()) and not is_ignored(path, False, rules):
                names[path] = None
    return _Listing(names, repositories, ignored)
