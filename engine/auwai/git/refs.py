"""Files in refs of their own, and sending those to and from a remote.

Nothing here touches the work tree, the index or a branch.
"""

import os
import re
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from auwai.errors import GitError, InputError
from auwai.git import checkout, command


class Tip(NamedTuple):
    commit: str
    subject: str


class Addition(NamedTuple):
    """A commit that holds only these files."""

    ref: str
    parent: str | None
    subject: str
    files: dict[str, bytes]


class Sent(NamedTuple):
    ref: str  # the remote's
    before: str | None  # the remote's commit; None if the ref is new there
    refusal: str | None
    was_there: bool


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
    """A tree that kept its parent's files would make a long history cost its square to fetch."""
    script: list[bytes] = []
    committer = _committer(root) if additions else ""
    for ref, parent, subject, files in additions:
        lines = [f"commit {ref}", f"committer {committer}", f"data {len(subject)}", subject]
        lines += [f"from {parent}", "deleteall"] if parent else []
        script += map(os.fsencode, lines)
        for name, content in files.items():
            script += [f"M 100644 inline {name}\ndata {len(content)}".encode(), content]
    if script:
        command.run(root, "fast-import", "--quiet", "--force", input=b"\n".join([*script, b""]))


def _committer(root: Path) -> str:
    """That of any commit. Left to guess, git would give away the names of the user and machine."""
    known = command.attempt(root, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
    if re.search(rb"<.+@.+>", known.stdout):
        return os.fsdecode(known.stdout).strip()
    address = checkout.author(root) or ""
    address = address if re.fullmatch(r"[^\s<>]+@[^\s<>]+", address) else "auwai@example.invalid"
    return f"auwai <{address}> {int(time.time())} +0000"


def point(root: Path, refs: dict[str, str | None]) -> None:
    """Set these refs; None deletes one."""
    lines = (f"update {ref} {to}\n" if to else f"delete {ref}\n" for ref, to in refs.items())
    if refs:
        command.run(root, "update-ref", "--stdin", input="".join(lines).encode())


def files(root: Path, commit: str) -> list[tuple[str, str]]:
    """The name and id of every file and folder in its history, the latest first."""
    listed = command.run(root, "rev-list", "--objects", f"{commit}^{{commit}}", "--")
    return [(name, id) for id, name in re.findall(r"(?m)^(\w+) (.+)$", os.fsdecode(listed))]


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


def address(root: Path, remote: str, *, pushing: bool) -> str:
    """The same over ssh and https, and without a password."""
    asked = command.attempt(root, "remote", "get-url", *["--push"] * pushing, remote)
    url = (os.fsdecode(asked.stdout).strip() or remote).removeprefix("file://")
    if (
        found := re.fullmatch(r"(?:\w+://)?(?:[^/]*@)?([^/:]{2,})(?::\d*/?|/)(.*)", url)
        if ":" in url
        else None
    ):
        return f"{found[1]}/{found[2].strip('/').removesuffix('.git')}".lower()
    return ascii(os.path.realpath(root / url))


def fetch(root: Path, remote: str, refspecs: list[str]) -> None:
    # Each option turns off something that the user's settings, or the kind of clone, would add.
    options = ("--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--no-filter", "--refmap=")
    more = ("--recurse-submodules=no", "--no-auto-gc", "--prune", "--quiet")
    command.run(root, "fetch", *options, *more, remote, *refspecs)


def push(root: Path, remote: str, refspecs: list[str], for_hooks: dict[str, str]) -> list[Sent]:
    """What became of each ref. Raises if none could even be tried."""
    options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
    done = command.attempt(root, "push", *options, remote, *refspecs, more_environment=for_hooks)
    lines = re.findall(r"^(.)\t[^\t:]*:([^\t]*)\t(.*)$", os.fsdecode(done.stdout), re.MULTILINE)
    if done.returncode and not any(flag == "!" for flag, *_ in lines):
        hook = re.findall(r"(?m)^(?!To |Done)([^\t\n]+)$", os.fsdecode(done.stdout))
        said_by_hook = f"; the pre-push hook said: {' '.join(hook)[:500]}" * bool(hook)
        raise GitError(command.complaint(done) + said_by_hook)
    said = re.findall(r"^remote: *(\S.*?) *$", done.stderr.decode(errors="replace"), re.MULTILINE)
    sent = []
    for flag, ref, summary in lines:
        before = summary.partition("..")[0] if flag == " " else None
        refusal = " ".join([summary, *said[:3]]) if flag == "!" else None
        sent.append(Sent(ref, before, refusal, was_there=flag == "="))
    return sent
