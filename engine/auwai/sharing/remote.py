"""Carrying logs to and from a remote, each in a ref of its own.

A ref's tree has a file for each push, named for its offset in the log, so a push sends only what
is new. HELD has the logs of our folder as they were last committed; FETCHED, the remote's.
"""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from auwai.errors import GitError, InputError
from auwai.formats import disk
from auwai.git import refs
from auwai.git.refs import Addition, Tip
from auwai.ledger.db import lock_holders
from auwai.ledger.db.database import QUIET_SECONDS
from auwai.ledger.log.event_types import type_of
from auwai.ledger.log.events import MARKS, STREAMS
from auwai.repo import Repo
from auwai.sharing import folder, lines
from auwai.sharing.folder import ID, Folder, Log, Position

HELD, FETCHED = "refs/auwai-held/", "refs/auwai-fetched/"
# Set while git pushes for us: a pre-push hook that runs `auwai push` must not start over.
_PUSHING = "AUWAI_PUSHING"

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Transfer:
    remote: str
    events: int  # sent; or taken in, and new to this ledger
    problems: list[str]  # the logs that were refused


class _Length(NamedTuple):
    """How much of a log a commit holds. Its subject says so."""

    events: int = 0
    size: int = 0

    def __str__(self) -> str:
        return f"{self.events} events, {self.size} bytes"


def _length(subject: str) -> _Length:
    match = re.fullmatch(r"(\d{1,15}) events, (\d{1,15}) bytes", subject)
    return _Length(int(match[1]), int(match[2])) if match else _Length()


@contextmanager
def _locked(repo: Repo, warn: Warn) -> Iterator[Folder]:
    """Worktrees share the refs, so they take turns."""
    if not (place := folder.locate(repo)):
        why = "this is not a git repository" if repo.config.logs else "[sharing] logs is false"
        raise InputError(f"there are no logs to share, as {why}; `auwai merge` works without them")
    place.path.mkdir(parents=True, exist_ok=True)
    disk.require_regular(path := place.path / "transfer.lock")
    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=QUIET_SECONDS)
    except Timeout:
        warn(f"waiting for {lock_holders.of_file(path)}, which is pushing or pulling")
        held = lock.acquire()
    with held:
        yield place


def fetch(repo: Repo, named: str | None, warn: Warn) -> Transfer:
    """Bring the remote's logs into the folder. Taking them in is left to the caller."""
    with _locked(repo, warn) as place:
        remote = refs.remote_for(repo.root, named, pushing=False)
        return Transfer(remote, 0, _fetch(repo, place, remote))


def _fetch(repo: Repo, place: Folder, remote: str) -> list[str]:
    root, theirs = repo.root, repo.config.ref_prefix + place.space
    try:
        refs.fetch(root, remote, [f"+{theirs}{s}/*:{FETCHED}{place.space}{s}/*" for s in STREAMS])
    except GitError as error:
        raise GitError(f"nothing was pulled from {remote}: {error}") from None
    held, problems = refs.tips(root, HELD + place.space), []
    accepted: dict[str, str | None] = {}
    for name, tip in refs.tips(root, FETCHED + place.space).items():
        stream, _, id = name.partition("/")
        if stream not in STREAMS:
            continue  # another root's
        try:
            if not re.fullmatch(ID, id):
                raise ValueError("that is not the name of a log")
            if _store(root, place.log(stream, id), tip, held.get(name)):
                accepted[HELD + place.space + name] = tip.commit
        except (ValueError, GitError) as error:
            problems.append(f"the log {theirs}{name} of {remote} is refused: {error}")
    refs.point(root, accepted)
    return problems


def _store(root: Path, log: Log, tip: Tip, held: Tip | None) -> bool:
    """Give our file what the remote's log has beyond it. False if there was nothing to do."""
    path, length = Path(log.path), _length(tip.subject)
    size = path.stat().st_size if path.exists() else 0
    if tip == held and size >= length.size:
        return False
    parts = refs.blobs(root, tip.commit)
    if sum(part.size for part in parts) > lines.MAX_LOG_BYTES:
        raise ValueError("it is over 256 MiB")
    content, ours = refs.concatenated(root, parts), path.read_bytes() if size else b""
    if not (content.startswith(ours) or ours.startswith(content)):
        raise ValueError("it was edited, or forks from the copy that this clone has")
    reader = _reader(root, log, content, min(ours.rfind(b"\n") + 1, len(content)))
    for _, event in reader:
        if type := type_of(event):
            type.decode(event)
    offsets = [_part_name(sum(part.size for part in parts[:n])) for n in range(len(parts))]
    is_whole = length == (reader.position.seq, reader.position.size) and length.size == len(content)
    if not is_whole or offsets != [p.name for p in parts]:
        raise ValueError("it is not laid out as a log; if a later release wrote it, upgrade auwai")
    if len(content) > len(ours):
        path.parent.mkdir(exist_ok=True)
        disk.replace(path, content)
    return True


def _reader(root: Path, log: Log, content: bytes, start: int) -> lines.Reader:
    """For what follows the whole lines before `start`."""
    position = Position()
    if before := content[:start]:
        last = lines.parse_line(before[before.rfind(b"\n", 0, -1) + 1 :]).row
        position = Position(None, len(before), last.seq, last.hash)
    return lines.Reader(root, io.BytesIO(content[start:]), position, log.stream)


def _part_name(offset: int) -> str:
    return f"{offset:012}.jsonl"


def push(repo: Repo, named: str | None, warn: Warn, *, findings: bool) -> Transfer:
    """Send every log that this clone holds, as far as the remote lacks it."""
    if os.environ.get(_PUSHING):
        return Transfer(named or "", 0, [])
    with _locked(repo, warn) as place:
        remote = refs.remote_for(repo.root, named, pushing=True)
        streams = STREAMS if findings else (MARKS,)
        first, diverged = _push(repo, place, remote, streams)
        if not diverged:
            return first
        # A copy of this clone has pushed the same events in other commits. Build on those.
        problems = _fetch(repo, place, remote)
        second, diverged = _push(repo, place, remote, streams)
        problems = [each for each in problems if any(name in each for name in diverged)] or [
            f"{remote} moved on while the log {name} was sent; push again" for name in diverged
        ]
        return Transfer(remote, first.events + second.events, second.problems + problems)


def _push(
    repo: Repo, place: Folder, remote: str, streams: tuple[str, ...]
) -> tuple[Transfer, list[str]]:
    """Also returns the logs of which both the remote and we have commits that the other lacks."""
    root, ours, theirs = repo.root, HELD + place.space, repo.config.ref_prefix + place.space
    problems = _commit(root, place, streams)
    held, fetched = refs.tips(root, ours), refs.tips(root, FETCHED + place.space)
    refspecs = [f"{ours}{s}/*:{theirs}{s}/*" for s in streams if any(n.startswith(s) for n in held)]
    try:
        sent = refs.push(root, remote, refspecs, {_PUSHING: "1"}) if refspecs else []
    except GitError as error:
        raise GitError(f"nothing was pushed to {remote}, and nothing is lost: {error}") from None
    events, diverged = 0, []
    for ref, before, refusal in sent:
        name = ref.removeprefix(ours)
        if refusal is None:
            had = _length(refs.subject(root, before)) if before else _Length()
            events += _length(held[name].subject).events - had.events
        elif not re.search("fetch first|non-fast-forward", refusal):
            problems.append(
                f"{remote} refused {theirs}{name}: {refusal}; nothing is lost. If it takes only "
                'branches, set [sharing] ref_prefix = "refs/heads/auwai/"'
            )
        elif held[name] != fetched.get(name):  # else its writer has merely gone on
            diverged.append(name)
    return Transfer(remote, events, problems), diverged


def _commit(root: Path, place: Folder, streams: tuple[str, ...]) -> list[str]:
    """Bring HELD up to date with the folder. Returns why any log was left out."""
    prefix, logs = HELD + place.space, place.logs()
    held, names = refs.tips(root, prefix), {log.name for log in logs}
    gone = (name for name in held if name.partition("/")[0] in STREAMS and name not in names)
    refs.point(root, {prefix + name: None for name in gone})
    additions, problems = [], []
    for log in logs:
        tip = held.get(log.name)
        start = _length(tip.subject).size if tip else 0
        if log.stream not in streams or os.path.getsize(log.path) <= start:
            continue
        try:
            content = Path(log.path).read_bytes()
            reader = _reader(root, log, content, start)
            if not sum(1 for _ in reader):
                continue
        except ValueError as error:
            problems.append(f"the log {log.path} was not sent: {error}")
            continue
        length = _Length(reader.position.seq, reader.position.size)
        parent, new = tip.commit if tip else None, content[start : length.size]
        additions.append(Addition(prefix + log.name, parent, str(length), _part_name(start), new))
    refs.add(root, additions)
    return problems
