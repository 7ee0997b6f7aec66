"""Which events are signed by a key that `allowed_signers` lists for their author."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import NamedTuple

from auwai.formats import disk, mailmap, source
from auwai.formats.fields import BOM
from auwai.git import commits, signing
from auwai.git.signing import Signed
from auwai.ledger.db.cache import Cache
from auwai.ledger.db.database import Database, among
from auwai.ledger.judge.readers import Readers
from auwai.ledger.log import events
from auwai.ledger.log.events import MARKS, SECONDHAND, Event
from auwai.repo import SIGNERS, Repo
from auwai.sharing import folder, heads, lines, parts
from auwai.sharing.folder import Log

_LISTED, _UNLISTED, _BROKEN = "listed", "unlisted", "broken"


class Doubt(NamedTuple):
    """Why a signature does not count for its author."""

    log: str
    key: str | None  # that is not listed for them, or has expired; None if the signature is false


class _Line(NamedTuple):
    log: Log  # of the marks, whose head covers it
    signed: Signed
    text: bytes


def at(db: Database, answers: Cache, repo: Repo, commit: str) -> "Signatures | None":
    """None if the commit has no `allowed_signers`. An empty one lists nobody."""
    signers, people = f"{commit}:./{SIGNERS}", f"{commit}:{mailmap.NAME}"
    found = commits.blobs(repo.root, [signers, people])
    if signers not in found:
        return None
    listed = b"\n".join([*found[signers].removeprefix(BOM).splitlines(), b""])
    anyone = Readers(people=mailmap.people(found.get(people, b"")))
    return Signatures(db, answers, repo, listed, anyone)


class Signatures:
    """It verifies a head only when an event needs that, and the cache keeps the answer."""

    def __init__(
        self, db: Database, answers: Cache, repo: Repo, signers: bytes, anyone: Readers
    ) -> None:
        self._db, self._cache, self._signers, self.person = db, answers, signers, anyone.person
        self._place = folder.locate(repo)
        self._private = self._place.private() if self._place else set()
        self._state = disk.digest_of(signers + among(_passed(signers)).encode())
        self.doubts: dict[str, Doubt] = {}  # by author, of those that were looked at
        self.cover: Callable[[str], bool] = cache(self._cover)
        self._verdict = cache(self._verify)

    @cached_property
    def _lines(self) -> dict[str, list[_Line]]:
        """By identity."""
        found, place = defaultdict(list), self._place
        for log in place.logs() if place else ():
            head = heads.load(log) if log.stream == MARKS else None
            if place and head and head.signed and all(end.is_in(place) for end in head.ends):
                for end in (end for end in head.ends if end.id == log.id and end.size):
                    with disk.open_regular(end.log(place).path) as file:
                        for identity, text in lines.with_identities(file.read(end.size)):
                            found[identity].append(_Line(log, head.signed, text))
        return found

    def _cover(self, identity: str) -> bool:
        """Whether all that the ledger has under this identity is signed."""
        if identity not in self._lines:
            return False
        return all(self.cover_copy(*each) for each in events.copies(self._db, identity))

    def cover_copy(self, event: Event, log: str | None) -> bool:
        """This clone's own event may hold more than it published. Any other must be word for word
        what was signed: anyone can publish under the same identity."""
        is_ours, signed = self._is_ours(log), []
        for line in self._lines.get(event.identity, ()):
            theirs = lines.parse_line(line.text).event
            is_same = theirs.author == event.author and theirs.identity == event.identity
            is_same &= is_ours or parts.heading(theirs) == parts.heading(event)
            if is_same and theirs.author and not theirs.data.get(SECONDHAND):
                signed += [theirs] * self._verdict(line.log.name, line.signed, theirs.author)
        return bool(signed) and (is_ours or not parts.lacking(event, signed))

    def _is_ours(self, log: str | None) -> bool:
        return log is None or log in self._private

    def _verify(self, log: str, signed: Signed, author: str) -> bool:
        def work_out() -> str:
            if signed.is_by(author, self._signers):
                return _LISTED
            names = signed.principals(self._signers)
            others = (name for name in names if self.person(name) == self.person(author))
            if any(signed.is_by(name, self._signers) for name in others):
                return _LISTED
            return _UNLISTED if signed.is_intact() else _BROKEN

        if not re.fullmatch(r"[^\s\0,*?!\"]+", author):  # no line of the file could name just them
            return False
        asked = among([author, self.person(author), self._state]).encode() + b"".join(signed)
        verdict = self._cache.get(f"signature {source.digest(asked)}", work_out)
        if verdict != _LISTED:
            key = signing.key_of(signed.signature) if verdict == _UNLISTED else None
            self.doubts[self.person(author)] = Doubt(log, key)
        return bool(verdict == _LISTED)

    def verified(self) -> set[str]:
        """The people who have signed something, and in whose name no other clone has published a
        read or a review that they did not sign."""
        signed, claimed = set(), set()
        for event, log in events.with_logs(self._db, "kind IN ('read', 'review', 'finding')"):
            person = self.person(event.author)
            if person in claimed or (person in signed and self._is_ours(log)):
                continue
            if self.cover_copy(event, log):
                signed.add(person)
            elif event.kind != "finding" and not self._is_ours(log):
                claimed.add(person)
        return signed - claimed


def _passed(signers: bytes) -> Iterator[bool]:
    """Whether each `valid-before` and `valid-after` has, which changes what the file says."""
    for digits, zone in re.findall(rb'(?i)valid-\w+="?(\d+)(Z|UTC)?', signers):
        yield f"{datetime.now(UTC if zone else None):%Y%m%d%H%M%S}".encode() > digits.ljust(
            14, b"0"
        )
