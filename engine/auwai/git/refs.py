"""Files in refs of their own, and sending those to and from a remote.

Nothing here touches the work tree, the index or a branch.
"""

import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from auwai.errors import GitError, InputError
from auwai.git import command, commits


class Tip(NamedTuple):
    commit: str
    subject: str


class Addition(NamedTuple):
    """A commit that adds one file to a ref."""

    ref: str
    parent: str | None
    subject: str
    name: str
    content: bytes


class Blob(NamedTuple):
    name: str
    id: str
    size: int


class Sent(NamedTuple):
    ref: str  # ours
    before: str | None  # the remote's commit; None if the ref is new there
    refusal: str | None


def tips(root: Path, prefix: str) -> dict[str, Tip]:
    """The refs under `prefix`, by the rest of their name."""
    fields = "--format=%(refname) %(objectname) %(subject)"
    listed = command.run(root, "for-each-ref", fields, prefix).decode(errors="replace")
    lines = (line.split(" ", 2) for line in listed.split("\n") if line)
    return {ref.removeprefix(prefix): Tip(commit, subject) for ref, commit, subject in lines}


def subject(root: Path, commit: str) -> str:
    found = command.run(root, "cat-file", "commit", commit)
    return found.partition(b"\n\n")[2].decode(errors="replace").strip()


def add(root: Path, additions: list[Addition]) -> None:
    """The commits name nobody and no time, so the same files make the same commits anywhere."""
    script = []
    for ref, parent, subject, name, content in additions:
        lines = [f"commit {ref}", "committer auwai <> 0 +0000", f"data {len(subject)}", subject]
        lines += [f"from {parent}"] if parent else []
        lines += [f"M 100644 inline {name}", f"data {len(content)}", ""]
        script += ["\n".join(lines).encode(), content, b"\n"]
    if script:
        command.run(root, "fast-import", "--quiet", "--force", input=b"".join(script))


def point(root: Path, refs: dict[str, str | None]) -> None:
    """Set these refs; None deletes one."""
    lines = (f"update {ref} {to}\n" if to else f"delete {ref}\n" for ref, to in refs.items())
    if refs:
        command.run(root, "update-ref", "--stdin", input="".join(lines).encode())


def blobs(root: Path, commit: str) -> list[Blob]:
    """Raises ValueError if the commit holds anything but plain files."""
    found = []
    listed = command.run(root, "ls-tree", "--full-tree", "-l", "-z", f"{commit}^{{commit}}")
    for line in os.fsdecode(listed).split("\0")[:-1]:
        if not (match := re.fullmatch(r"100644 blob (\w+) +(\d+)\t(.*)", line)):
            raise ValueError("it holds something other than files")
        found.append(Blob(match[3], match[1], int(match[2])))
    return found


def concatenated(root: Path, files: list[Blob]) -> bytes:
    found = commits.blobs(root, [each.id for each in files])
    return b"".join(found[each.id] for each in files)


def remote_for(root: Path, named: str | None, *, pushing: bool) -> str:
    """The remote that git itself would take."""
    if named is not None:
        if not named or named.startswith("-") or "\0" in named:
            raise InputError(f"{named!r} is not a remote; `git remote` lists them")
        return named
    answer = partial(command.answer, root)
    branch, remotes = answer("symbolic-ref", "--quiet", "--short", "HEAD"), answer("remote").split()
    keys = [f"branch.{branch}.pushRemote", "remote.pushDefault"] if pushing else []
    chosen = [answer("config", key) for key in (*keys, f"branch.{branch}.remote")]
    for name in (*chosen, "origin", *(remotes if len(remotes) == 1 else ())):
        if name in remotes:
            return name
    advice = f"name one of {', '.join(remotes)}" if remotes else "add one with `git remote add`"
    raise InputError(f"git has no remote to use here; {advice}")


def fetch(root: Path, remote: str, refspecs: list[str]) -> None:
    # Each option turns off something that the user's settings, or the kind of clone, would add.
    options = ("--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--no-filter", "--refmap=")
    more = ("--recurse-submodules=no", "--no-auto-gc", "--prune", "--quiet")
    command.run(root, "fetch", *options, *more, remote, *refspecs)


def push(root: Path, remote: str, refspecs: list[str], for_hooks: dict[str, str]) -> list[Sent]:
    """The refs that differed from the remote's. Raises if none could even be tried."""
    options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
    done = command.attempt(root, "push", *options, remote, *refspecs, more_environment=for_hooks)
    lines = re.findall(r"^(.)\t([^\t:]*):[^\t]*\t(.*)$", os.fsdecode(done.stdout), re.MULTILINE)
    if done.returncode and not any(flag == "!" for flag, *_ in lines):
        raise GitError(command.complaint(done))
    said = re.findall(r"^remote: *(\S.*?) *$", done.stderr.decode(errors="replace"), re.MULTILINE)
    sent = []
    for flag, ref, summary in lines:
        if flag != "=":
            before = summary.partition("..")[0] if flag == " " else None
            sent.append(Sent(ref, before, " ".join([summary, *said[:3]]) if flag == "!" else None))
    return sent
