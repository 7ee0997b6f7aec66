"""Bringing a remote's logs into the folder. Taking them in is left to the next sync."""

import io
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from auwai.errors import GitError
from auwai.git import commits, history, refs, signing
from auwai.git.refs import Tip
from auwai.ledger.log.event_types import type_of
from auwai.ledger.log.events import MARKS, STREAMS
from auwai.sharing import heads, held, lines
from auwai.sharing.folder import ID, Log
from auwai.sharing.held import FETCHED, Clone
from auwai.sharing.remotes import Remote

_BYTES_AT_ONCE = 32 * 1024 * 1024
_STRANGE = "it is not laid out as a log; if a later release wrote it, upgrade auwai"


class _Listing(NamedTuple):
    """The blobs of a log."""

    name: str
    tip: Tip
    parts: dict[str, str]  # by file name, in order
    head: str | None

    @property
    def ids(self) -> list[str]:
        return [*self.parts.values(), *filter(None, [self.head])]


def fetch(clone: Clone, remote: str) -> list[str]:
    """Returns what was refused, and why."""
    root, ours = clone.repo.root, FETCHED + clone.place.space
    try:
        refs.fetch(root, remote, [f"+{clone.theirs}{s}/*:{ours}{s}/*" for s in STREAMS])
    except GitError as error:
        raise GitError(f"nothing was pulled from {remote}: {error}") from None
    before, private = clone.tips(), clone.place.private()
    accepted: dict[str, str | None] = {}
    causes: dict[str, Exception] = {}
    problems = []
    # Findings come first by their name, as the marks need them.
    theirs = clone.tips(FETCHED)
    changed = {name: tip for name, tip in theirs.items() if tip != before.get(name)}
    for listing, blobs in _read(root, changed, causes):
        name, tip, log = listing.name, listing.tip, clone.log(listing.name)
        if name not in private and _is_behind(root, tip, before.get(name)):
            continue
        try:
            head = _store(clone, log, listing, blobs, is_private=name in private)
        except ValueError as error:
            causes[name] = error
            continue
        accepted[name] = tip.commit
        if head and head.signed and not signing.key_of(head.signed.signature):
            problems.append(
                f"the signature of the log {clone.theirs}{name} of {remote} is refused: it is "
                "malformed or cut short. The log counts as unsigned"
            )
    clone.hold(accepted)
    _note(clone, remote, {name: tip for name, tip in theirs.items() if name not in causes})
    refused = (f"the log {clone.theirs}{n} of {remote} is refused: {causes[n]}" for n in causes)
    return [*refused, *problems]


def _note(clone: Clone, name: str, tips: dict[str, Tip]) -> None:
    """If it has lost some of a log, that stays on record, so that a push restores it."""
    remote, root = Remote(clone, name, pushing=False), clone.repo.root
    news = {log: tip for log, tip in tips.items() if tip != remote.logs.get(log)}
    if news := {n: tip for n, tip in news.items() if not _is_behind(root, tip, remote.logs.get(n))}:
        remote.logs |= news
        remote.save()


def _is_behind(root: Path, theirs: Tip, ours: Tip | None) -> bool:
    if not ours or held.length(theirs.subject) > held.length(ours.subject):
        return False
    return history.is_ancestor(root, theirs.commit, ours.commit)


def _read(
    root: Path, tips: dict[str, Tip], causes: dict[str, Exception]
) -> Iterator[tuple[_Listing, dict[str, bytes]]]:
    """Many small logs are read in one run of git, and none that is too large."""
    listings = []
    for name, tip in tips.items():
        try:
            listings.append(_listing(root, name, tip))
        except (ValueError, GitError) as error:
            causes[name] = error
    sizes = commits.sizes(root, [id for each in listings for id in each.ids])
    pages: list[list[_Listing]] = [[]]
    total = 0
    for each in listings:
        size = sum(sizes.get(id, 0) for id in each.parts.values())
        if not all(id in sizes for id in each.ids):
            causes[each.name] = ValueError(_STRANGE)
        elif size > lines.MAX_LOG_BYTES:
            causes[each.name] = ValueError("it is over 256 MiB")
        elif each.head and sizes[each.head] > heads.MAX_BYTES:
            causes[each.name] = ValueError("its head and signature are over 64 KiB")
        else:
            pages[-1].append(each)
            if (total := total + size) > _BYTES_AT_ONCE:
                pages, total = [*pages, []], 0
    for page in pages:
        blobs = commits.blobs(root, [id for each in page for id in each.ids])
        yield from ((each, blobs) for each in page)


def _listing(root: Path, name: str, tip: Tip) -> _Listing:
    if not re.fullmatch(ID, name.partition("/")[2]):
        raise ValueError("that is not the name of a log")
    files = dict(reversed(refs.files(root, tip.commit)))
    head = files.pop(heads.NAME, None)
    return _Listing(name, tip, dict(sorted(files.items())), head)


def _store(
    clone: Clone, log: Log, listing: _Listing, blobs: dict[str, bytes], *, is_private: bool
) -> heads.Head | None:
    """Give our files what the remote's log has beyond them. Raises ValueError to refuse it."""
    pieces, path = [blobs[id] for id in listing.parts.values()], Path(log.path)
    content, ours = b"".join(pieces), path.read_bytes() if path.is_file() else b""
    if not (content.startswith(ours) or ours.startswith(content)):
        raise ValueError("it was edited, or forks from the copy that this clone has")
    start = min(ours.rfind(b"\n") + 1, len(content))
    rest = io.BytesIO(content[start:])
    reader = lines.Reader(clone.repo.root, rest, lines.end_of(content[:start]), log.stream)
    for _, event in reader:
        if type := type_of(event):
            type.decode(event)
    reached, offsets = reader.position, list(accumulate(map(len, pieces), initial=0))[:-1]
    is_whole = (
        held.length(listing.tip.subject)
        == (reached.seq, reached.size)
        == (reached.seq, len(content))
    )
    if not is_whole or list(listing.parts) != list(map(held.part_name, offsets)):
        raise ValueError(_STRANGE)
    written = blobs[listing.head] if listing.head and log.stream == MARKS else None
    head = heads.parse(written) if written is not None else None
    for end in head.ends if head else ():
        if end.log(clone.place) == log:
            if lines.end_of(content[: end.size]).hash != end.hash:
                raise ValueError("it is cut short, or is not the log that its head names")
        elif not end.is_in(clone.place):
            raise ValueError(
                f"the findings that were sent with it, {clone.theirs}{end.log(clone.place).name}, "
                "are missing or cut short. Whoever has them mends that with `auwai push --findings`"
            )
    if len(content) > len(ours) and is_private:
        # Someone else has added to it, so it can no longer pass for this clone's own work.
        for each in (each for each in clone.place.histories() if each.stem == log.id):
            each.rename(each.with_suffix(".old.jsonl"))
    if len(content) > len(ours) or not path.exists():
        clone.store(path, content)
    if written is not None:
        clone.store(heads.path_of(log), written)
    return head
