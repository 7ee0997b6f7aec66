"""Crediting what agents were shown in past sessions, from their transcripts.

Calls are matched with the source outside the write lock, and only their evidence is held.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from auwai import freshness
from auwai.adapters import sightings, transcripts
from auwai.adapters.adapter import Call
from auwai.adapters.places import Places
from auwai.adapters.transcripts import Transcript
from auwai.errors import InputError, LedgerError
from auwai.formats.fields import take_time
from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.db.database import pages
from auwai.ledger.index.producer import producer_of
from auwai.ledger.index.queries import Chunk, Span
from auwai.ledger.log.events import Actor
from auwai.ledger.shifted_lines import Shifts
from auwai.trace import trace
from auwai.workspace import Workspace

_CALLS_AT_ONCE = 10_000
_RANDOM_ID = 20  # an id this long is no counter, so it names one call in any session


@dataclass(frozen=True)
class Backfilled:
    transcripts: int  # that are of this repository
    sessions: int  # from here on, only what earned credit in this run
    calls: int
    chunks: int  # whole or in part


class _Earned(NamedTuple):
    key: str
    by: Actor
    time: str | None
    evidence: list[Evidence]


def backfill(work: Workspace, named: Sequence[Path]) -> Backfilled:
    for path in named:
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"{path} is not a file or a folder; name a transcript")
    freshness.ensure(work, freshness.Extent.EVERYTHING)
    if not producer_of(work.db):
        raise LedgerError("nothing is indexed yet; run `auwai index` first")
    places = Places(work.repo.root)
    found = list(_transcripts(work, places, named))
    sessions, chunks, calls = set[str | None](), set[str](), 0
    for batch in pages(_Matcher(work, places).earned(found), _CALLS_AT_ONCE):
        with freshness.writing(work) as journal:
            for key, by, time, evidence in batch:
                if credit.was_credited(work.db, key):
                    continue  # by the hook, in the meantime
                credit.credit(
                    journal, evidence, via="transcript", call=key, by=by, time=time, settle=False
                )
                sessions.add(by.session)
                chunks.update(each.entry.at.id for each in evidence)
                calls += 1
    return Backfilled(len(found), len(sessions), calls, len(chunks))


def _transcripts(work: Workspace, places: Places, named: Sequence[Path]) -> Iterator[Transcript]:
    files = [path for path in named if path.is_file()]
    folders = [path for path in named if path.is_dir()] if named else transcripts.usual_folders()
    trace(f"looking for transcripts in: {', '.join(map(str, folders)) or 'no folder'}")
    for file in dict.fromkeys(files + transcripts.files_in(folders)):
        say = work.warn if file in files else trace
        with _skipping_unreadable(work, file):
            if not (transcript := transcripts.identify(file)):
                say(f"{file} is skipped: it is no transcript of Claude Code or Codex, in UTF-8")
            elif places.is_near(transcript.cwd):
                yield transcript
            else:
                say(f"{file} is skipped: its session ran elsewhere, in {transcript.cwd}")


@contextmanager
def _skipping_unreadable(work: Workspace, file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        work.warn(f"{file} was not read to its end: {getattr(error, 'strerror', None) or error}")


class _Matcher:
    def __init__(self, work: Workspace, places: Places) -> None:
        self._work, self._places = work, places
        self._sources, self._shifts = work.sources(), Shifts(work.db, work.repo.root)
        self._credited = set(map(_identity, work.db.column("SELECT call FROM calls")))
        self._evidence: dict[tuple[str, str | None, frozenset[Span]], Evidence] = {}

    def earned(self, found: Iterable[Transcript]) -> Iterator[_Earned]:
        for transcript in found:
            trace(f"reading {transcript.file}")
            with _skipping_unreadable(self._work, transcript.file):
                for call in transcript.calls():
                    if each := self._of_call(call._replace(cwd=str(transcript.cwd / call.cwd))):
                        yield each

    def _of_call(self, call: Call) -> _Earned | None:
        key, *inner = (sightings.key(call.session, id) for id in (call.id, *call.inner))
        if not self._credited.isdisjoint(map(_identity, (key, *inner))):
            return None
        db = self._work.db
        with db.snapshot():
            seen = sightings.of_call(call, self._places, self._shifts)
            parts = credit.matching(db, self._sources, seen)
            evidence = [self._evidence_of(chunk, spans) for chunk, spans in parts.items()]
        if not evidence:
            return None
        self._credited.add(_identity(key))
        by = Actor(call.session or None, call.turn or None, agent=True)
        return _Earned(key, by, _time(call), evidence)

    def _evidence_of(self, chunk: Chunk, spans: list[Span]) -> Evidence:
        """Agents read the same code again and again, and one object serves all those calls."""
        key = chunk.id, chunk.hash, frozenset(spans)
        if key not in self._evidence:
            [self._evidence[key]] = credit.of_chunks(self._work.db, self._sources, {chunk: spans})
        return self._evidence[key]


def _identity(key: str) -> str:
    """A session that is forked from another repeats its calls, under their old ids."""
    id = key.rpartition(":")[2]
    return id if len(id) >= _RANDOM_ID else key


def _time(call: Call) -> str | None:
    with suppress(ValueError):
        return take_time({"time": call.time})
    return None
