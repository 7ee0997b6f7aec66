"""Where a change starts, and the files that differ between there and the working tree."""

import os
import re
import stat
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from auwai.errors import GitError, InputError
from auwai.formats import disk
from auwai.git import checkout, command, commits
from auwai.git.commits import EXECUTABLE, PLAIN, SUBMODULE, SYMLINK

_PATHS_AT_ONCE = 200
_MAY_CONFLICT = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
# Each option overrides a setting that could hide a file, and that the change itself could add.
_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=dirty")


class Entry(NamedTuple):
    """A file, as git has stored it or would."""

    mode: str
    id: str  # of its blob, or of a submodule's commit
    stamp: str | None = None  # the file's, if its content is on disk and not in git


class Changed(NamedTuple):
    name: str
    old: Entry | None
    new: Entry | None


def merge_base(root: Path, revision: str) -> str:
    """The commit at which HEAD left `revision`."""
    top = checkout.around(root)
    if top is None:
        raise InputError(f"--base needs git, and {root} is in no git repository; run `git init`")
    _refuse_half_merged(root, checkout.own_folder(top))
    named = revision and not revision.startswith(("-", "^")) and "\0" not in revision
    if not named or not (base := _resolve(root, revision)):
        remote = f"origin/{revision}"
        advice = "name a branch, tag or commit, and `git fetch` it if it is not here"
        if named and commits.resolve(root, remote):
            advice = f"did you mean {remote}?"
        elif checkout.is_shallow(top):
            advice += f"; {_DEEPEN}"
        raise InputError(f"git knows no commit named '{revision}'; {advice}")
    if not checkout.head(root):
        raise InputError("this branch has no commit yet; make one, or check out another branch")
    if found := command.ask(root, "merge-base", base, "HEAD"):
        return found.decode().strip()
    advice = (
        _DEEPEN
        if checkout.is_shallow(top)
        else "their histories are unrelated, so name another base"
    )
    raise InputError(f"{revision} and HEAD have no merge base; {advice}")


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


_DEEPEN = "this clone is shallow, so run `git fetch --unshallow`, or set fetch-depth: 0 in CI"


def _refuse_half_merged(root: Path, own: Path) -> None:
    """The other side's work would be taken for the change's."""
    if (own / "MERGE_HEAD").exists():
        raise InputError("a merge is in progress; commit it, or run `git merge --abort`")
    if any((own / name).exists() for name in _MAY_CONFLICT) and command.run(root, "ls-files", "-u"):
        raise InputError("a rebase, pick or revert stopped at a conflict; continue or abort it")


def changed_files(root: Path, commit: str) -> list[Changed]:
    """What `git add --all` would leave different from `commit`, by name."""
    with ThreadPoolExecutor(1) as beside:
        others = beside.submit(_untracked, root)
        fields = os.fsdecode(command.run(root, "diff", *_DIFF, commit, "--")).split("\0")
        on_disk = others.result()
    old, new = {}, {}
    for about, name in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = about[1:].split()
        if int(old_mode):
            old[name] = Entry(old_mode, old_id)
        if new_id.strip("0"):
            new[name] = Entry(new_mode, new_id)
        elif int(new_mode):
            on_disk[name] = new_mode
    new |= _from_disk(root, on_disk, like=commit)
    found = (Changed(name, old.get(name), new.get(name)) for name in sorted({*old, *new}))
    return [each for each in found if (each.old or ())[:2] != (each.new or ())[:2]]


def _untracked(root: Path) -> dict[str, str]:
    """Their modes, by name."""
    done = command.attempt(root, "ls-files", "-z", "--others", "--exclude-standard")
    if b"could not open directory" in done.stderr:
        raise GitError(f"{command.complaint(done)}; make it readable, or ignore it")
    modes = {}
    for name in os.fsdecode(command.checked(done)).split("\0")[:-1]:
        if not name.endswith("/"):
            mode = os.lstat(root / name).st_mode
            runs = mode & stat.S_IXUSR and os.name == "posix"
            modes[name] = SYMLINK if stat.S_ISLNK(mode) else EXECUTABLE if runs else PLAIN
        elif not checkout.is_linked_worktree(root, name):
            modes[name.removesuffix("/")] = SUBMODULE
    return modes


def _from_disk(root: Path, modes: dict[str, str], like: str) -> dict[str, Entry]:
    stamps = {name: disk.stamp(root / name) for name in modes}
    ids, regular = {}, []
    for name, mode in modes.items():
        if mode == SYMLINK:
            ids[name] = commits.blob_id(os.fsencode(os.readlink(root / name)), like)
        elif mode == SUBMODULE:
            ids[name] = checkout.head(root / name) or "no commit"
        elif os.path.isfile(root / name):
            regular.append(name)
        else:
            raise InputError(f"{name} is not a regular file; move it away")
    # Git's filters and line ends decide the id, which is then the same once it is committed.
    for start in range(0, len(regular), _PATHS_AT_ONCE):
        names = regular[start : start + _PATHS_AT_ONCE]
        hashed = command.run(root, "hash-object", "--", *names).decode().split()
        ids.update(zip(names, hashed, strict=True))
    return {name: Entry(modes[name], ids[name], stamps[name]) for name in modes}


def contents(root: Path, changed: Collection[Changed], most: int) -> dict[str, bytes]:
    """By id, for the files and symlinks of at most `most` bytes."""
    entries = [(each.name, entry) for each in changed for entry in (each.old, each.new) if entry]
    stored = {e.id for _, e in entries if e.mode != SUBMODULE and not e.stamp}
    sizes = commits.sizes(root, stored)
    if missing := stored - sizes.keys():
        raise GitError(f"git lacks the object {min(missing)}; run `git fetch`, or `git fsck`")
    found = commits.blobs(root, [id for id in stored if sizes[id] <= most])
    for name, entry in entries:
        if entry.stamp and entry.mode == SYMLINK:
            found[entry.id] = os.fsencode(os.readlink(root / name))
        elif entry.stamp and entry.mode != SUBMODULE and os.path.getsize(root / name) <= most:
            content = (root / name).read_bytes()
            converted = content.replace(b"\r\n", b"\n")
            is_converted = converted != content and commits.blob_id(converted, entry.id) == entry.id
            found.setdefault(entry.id, converted if is_converted else content)
    return found


def changed_lines(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[set[int], set[int]]:
    """The numbers of the lines that git's default diff removes, and of those that it adds."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="auwai-") as folder:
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
