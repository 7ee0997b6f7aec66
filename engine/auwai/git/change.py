"""Where a change starts, and the files that differ between there and the working tree."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from auwai.errors import GitError, InputError, Obstacle
from auwai.formats import disk
from auwai.git import checkout, command, commits, conversion
from auwai.git.commits import PLAIN, SUBMODULE, SYMLINK

_MAY_CONFLICT = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
UNSHALLOW = "git fetch --unshallow"
# Each option overrides a setting that could hide a file, and that the change itself could add.
RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=dirty")
# So that an index of our own leaves nothing in git's folder, and trusts none of its entries.
_OWN_INDEX = ("splitIndex=no", "sparseCheckout=no", "ignoreStat=no", f"hooksPath={os.devnull}")


class Entry(NamedTuple):
    """A file, as git has stored it or would."""

    mode: str
    id: str  # of its blob, or of a submodule's commit
    stamp: str | None = None  # the file's, if its content is on disk and not in git
    untracked: bool = False


class Changed(NamedTuple):
    name: str
    old: Entry | None
    new: Entry | None


class Span(NamedTuple):
    """The commits of a change."""

    tip: str  # of its base
    start: str  # the merge base
    head: str


def span(root: Path, base: str, head: str | None = None) -> Span:
    """Without a `head` the working tree follows HEAD, and so must not be half merged."""
    top = require_git(root)
    if head is None:
        _refuse_half_merged(root, checkout.own_folder(top))
    tip, last = commit_named(root, base), commit_named(root, head or "HEAD")
    starts, name = command.answer(root, "merge-base", "--all", tip, last).split(), head or "HEAD"
    if len(starts) > 1:
        raise Obstacle(
            f"{base} and {name} have {len(starts)} merge bases, so no one diff shows what a merge "
            "would bring",
            *("merge_bases", shlex.join(["git", "merge", base])),
        )
    if checkout.is_shallow(top) and (not starts or _is_cut(root, tip, last)):
        message = f"this clone is too shallow to tell where {name} left {base}"
        raise Obstacle(f"{message} (in CI, set fetch-depth: 0)", "shallow", UNSHALLOW)
    if not starts:
        raise InputError(
            f"{base} and {name} have no merge base; their histories are unrelated, so name "
            "another base"
        )
    return Span(tip, starts[0], last)


def require_git(root: Path) -> Path:
    """The top of the checkout."""
    if top := checkout.around(root):
        return top
    raise InputError(f"--base needs git, and {root} is in no git repository; run `git init`")


def commit_named(root: Path, revision: str) -> str:
    named = revision and not revision.startswith(("-", "^")) and "\0" not in revision
    if named and (found := _resolve(root, revision)):
        return found
    if revision == "HEAD":
        raise InputError("this branch has no commit yet; make one, or check out another branch")
    remote = f"origin/{revision}"
    advice = "name a branch, tag or commit, and `git fetch` it if it is not here"
    if named and commits.resolve(root, remote):
        advice = f"did you mean {remote}?"
    elif checkout.is_shallow(require_git(root)):
        advice += f"; this clone is shallow, so run `{UNSHALLOW}`, or set fetch-depth: 0 in CI"
    raise InputError(f"git knows no commit named '{revision}'; {advice}")


def _is_cut(root: Path, tip: str, head: str) -> bool:
    """Whether either side's own history ends early, and so may hide a nearer merge base."""
    return bool(command.answer(root, "rev-list", "--max-parents=0", f"{tip}...{head}", "--"))


def _resolve(root: Path, revision: str) -> str | None:
    """Git takes a tag or branch named origin/main for the remote's, and anyone may push one."""
    options = ("-c", "core.warnAmbiguousRefs=true", "rev-parse", "--verify")
    done = command.attempt(root, *options, f"{revision}^{{commit}}")
    if re.search(rb"refname .* is ambiguous", done.stderr):
        raise InputError(
            f"'{revision}' names more than one branch or tag; write it in full, "
            "from refs/heads/, refs/remotes/ or refs/tags/"
        )
    # Asking again tells a name that git does not know from a failure of git's.
    return commits.resolve(root, revision) if done.returncode else done.stdout.decode().strip()


def _refuse_half_merged(root: Path, own: Path) -> None:
    """The other side's work would be taken for the change's."""
    if (own / "MERGE_HEAD").exists():
        raise InputError("a merge is in progress; commit it, or run `git merge --abort`")
    if any((own / name).exists() for name in _MAY_CONFLICT) and command.run(root, "ls-files", "-u"):
        raise InputError("a rebase, pick or revert stopped at a conflict; continue or abort it")


def changed_files(root: Path, commit: str) -> list[Changed]:
    """What `git add --all` would leave different from `commit`, by name."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(2) as beside:
        others = beside.submit(_untracked, root)
        staged = beside.submit(_diff, root, "--cached", commit)
        edited = _diff(root, "-0")  # a file in conflict is then listed once
    old = {each.name: each.old for each in (*edited, *staged.result())}
    new = {each.name: each.new for each in (*staged.result(), *edited)}
    on_disk = others.result() | {each.name: each.new.mode for each in edited if each.new}
    new |= _from_disk(root, on_disk, {each.name: each.old for each in edited if each.old})
    found = (Changed(name, old.get(name), new[name]) for name in sorted(new))
    return [each for each in found if (each.old or ())[:2] != (each.new or ())[:2]]


def between(root: Path, old: str | None, new: str) -> list[Changed]:
    """The files that differ between two commits. None stands for no files at all."""
    return _diff(root, old or command.answer(root, "hash-object", "-t", "tree", "--stdin"), new)


def _diff(root: Path, *arguments: str) -> list[Changed]:
    return [each for _, each in parse_raw(command.run(root, "diff", *RAW, *arguments, "--"))]


def parse_raw(printed: bytes) -> Iterator[tuple[str, Changed]]:
    """A diff with the options `RAW`. Each file comes with the commit that heads it, if any does."""
    fields, commit = iter(os.fsdecode(printed).split("\0")[:-1]), ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        old_mode, new_mode, old_id, new_id, _ = field[1:].split()
        sides = Entry(old_mode, old_id), Entry(new_mode, new_id)
        yield commit, Changed(next(fields), *(side if int(side.mode) else None for side in sides))


def _untracked(root: Path) -> dict[str, str]:
    """By name, SUBMODULE for a repository, and PLAIN for any file."""
    done = command.attempt(root, "ls-files", "-z", "--others", "--exclude-standard")
    if b"could not open directory" in done.stderr:
        raise GitError(f"{command.complaint(done)}; make it readable, or ignore it")
    return {
        name.removesuffix("/"): SUBMODULE if name.endswith("/") else PLAIN
        for name in os.fsdecode(command.checked(done)).split("\0")[:-1]
        if not (name.endswith("/") and checkout.is_linked_worktree(root, name))
    }


def _from_disk(root: Path, modes: dict[str, str], indexed: dict[str, Entry]) -> dict[str, Entry]:
    stamps = {name: disk.stamp(root / name) for name in modes}
    added = _as_added(root, [name for name in modes if modes[name] != SUBMODULE], indexed)
    found = {}
    for name, mode in modes.items():
        if mode == SUBMODULE:
            added[name] = Entry(mode, checkout.head(root / name) or "no commit")
        elif name not in added:
            raise InputError(f"{name} is not a regular file that git can add; move it away")
        entry, before = added[name], indexed.get(name)
        # Once a file is touched git converts it anew, which need not give the blob it came from.
        if before and entry.id != before.id and conversion.is_from(root, name, before.id):
            entry = entry._replace(id=before.id)
        on_disk = entry._replace(stamp=stamps[name], untracked=not before)
        found[name] = entry if entry == before else on_disk
    return found


def _as_added(root: Path, names: list[str], indexed: dict[str, Entry]) -> dict[str, Entry]:
    """Git adds them to an index of our own. What it had before can decide mode and line ends."""
    names = [name for name in names if os.path.isfile(root / name) or os.path.islink(root / name)]
    if not names:
        return {}
    prefix = checkout.prefix(root)
    known = (f"{e.mode} {e.id}\t{prefix}{name}\0" for name in names if (e := indexed.get(name)))
    with command.scratch_folder() as folder:
        settings = (word for each in _OWN_INDEX for word in ("-c", f"core.{each}"))
        git = partial(command.run, root, *settings, GIT_INDEX_FILE=f"{folder}/index")
        git("update-index", "-z", "--index-info", input=os.fsencode("".join(known)))
        asked = os.fsencode("\0".join(names))
        git("update-index", "-z", "--add", "--info-only", "--stdin", input=asked)
        listed = re.findall(r"(\d+) (\w+) 0\t([^\0]+)", os.fsdecode(git("ls-files", "-z", "-s")))
    return {name: Entry(mode, id) for mode, id, name in listed}


def contents(root: Path, changed: Collection[Changed], most: int) -> dict[str, bytes]:
    """For the files and symlinks of at most `most` bytes: as a checkout has them, but with the
    line ends that git stores. By ID:NAME, as one blob can be checked out in two ways."""
    entries = (entry for each in changed for entry in (each.old, each.new) if entry)
    stored = {entry.id for entry in entries if entry.mode != SUBMODULE and not entry.stamp}
    sizes = commits.sizes(root, stored)
    if missing := stored - sizes.keys():
        raise GitError(f"git lacks the object {min(missing)}; run `git fetch`, or `git fsck`")
    blobs = commits.blobs(root, [id for id in stored if sizes[id] <= most])
    converted = conversion.attributes(root, (each.name for each in changed))
    found = {}
    for name, old, new in changed:
        is_needed = new and (new.stamp or name in converted)
        here = conversion.on_disk(root / name, most) if is_needed else None
        file = conversion.File(root, name, converted.get(name), here, most)
        for entry in filter(None, (old, new)):
            content = file.stored(entry.id) if entry.stamp else blobs.get(entry.id)
            if content is not None and file.attribute and entry.mode != SYMLINK:
                content = file.shown(entry.id, content, is_here=entry is new)
            if content is not None and len(content) <= most:
                found[f"{entry.id}:{name}"] = content
    return found


def changed_lines(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[set[int], set[int]]:
    """The numbers of the lines that git's default diff removes, and of those that it adds."""
    with command.scratch_folder() as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_bytes(b"\n".join([*lines, b""]))
        options = ("--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U0")
        pinned = ("--diff-algorithm=myers", "--indent-heuristic", "--inter-hunk-context=0")
        done = command.attempt(Path(folder), "diff", *options, *pinned, "old", "new")
    if done.returncode > 1:  # 1 says that they differ
        raise GitError(command.complaint(done))
    removed: set[int] = set()
    added: set[int] = set()
    for a, a_count, b, b_count in re.findall(rb"\n@@ -(\d+),?(\d*) \+(\d+),?(\d*)", done.stdout):
        removed.update(range(int(a), int(a) + int(a_count or 1)))
        added.update(range(int(b), int(b) + int(b_count or 1)))
    return removed, added
