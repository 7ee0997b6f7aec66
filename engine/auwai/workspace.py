"""A repository with its ledger open: what every use case works on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import apsw

from auwai.errors import DamagedLedgerError, InputError, LedgerError
from auwai.formats.source import is_utf8
from auwai.git import checkout, dotfiles
from auwai.ledger.db import database
from auwai.ledger.db.cache import Cache
from auwai.ledger.index.sources import Sources
from auwai.ledger.judge.readers import ANYONE, Readers, is_address
from auwai.ledger.log import head_file
from auwai.ledger.log.events import Actor
from auwai.repo import FOLDER, Repo, find_repo, repo_at
from auwai.sharing import folder
from auwai.trace import trace

if TYPE_CHECKING:
    from auwai.adapters.adapter import Recipient
    from auwai.ledger.journal import Journal
    from auwai.sharing.signatures import Signatures


def _open_database(
    repo: Repo, create: bool, patience: float | None, warn: Callable[[str], None]
) -> database.Database:
    if not create and not repo.folder.is_dir():
        raise LedgerError(
            f"{repo.root} has no ledger yet; run `auwai index` there first", "no_ledger"
        )
    path = repo.database
    with database.explained(path):
        if database.is_read_only(path):
            db = database.connect_to_read(path)
        else:
            dotfiles.prepare(repo, create)
            if path.parent != repo.folder:  # which must stay gone if someone has just deleted it
                path.parent.mkdir(parents=not path.is_relative_to(repo.folder), exist_ok=True)
            db = database.connect(path, create=True, patience=patience, warn=warn)
        with database.closed_on_error(db):
            _refuse_another_checkouts(db, repo)
            if db.pragma("user_version") < database.VERSION:
                from auwai.ledger import migrations

                if not db.copy_of:
                    dotfiles.upgrade(repo)
                migrations.upgrade(db)
    return db


def _refuse_another_checkouts(db: database.Database, repo: Repo) -> None:
    """A ledger's index is of one tree. Two that took turns would each undo the other's."""
    other = Path(db.meta("root") or repo.root)
    with suppress(InputError, OSError):
        if not other.samefile(repo.root) and repo_at(other).database.samefile(repo.database):
            raise LedgerError(
                f"{repo.database} is the ledger of {other}; give each checkout its own "
                f"[database] path in {FOLDER}/config.toml. Worktrees share their work anyway"
            )


class Workspace:
    def __init__(
        self,
        start: str | os.PathLike[str],
        actor: Actor,
        *,
        create: bool,
        patience: float | None,
        warn: Callable[[str], None] | None,
        processes: bool,
        recipient: Recipient | None = None,
    ) -> None:
        self.repo = find_repo(start)
        self.base = Path(os.path.realpath(start))  # relative targets start here
        self.actor = actor
        self.patience = patience
        self.processes = processes  # whether a large index may use worker processes
        self.author = cache(partial(checkout.author, self.repo.root))
        self._recipient = recipient
        self.new_receipts: list[int] = []  # see `viewing/receipts.py`
        self._warn = warn
        self._warned: set[str] = set()
        self._create = create
        self.has_recorded = False  # whether someone's act, and not just a sync, was committed
        self.may_have_moved_findings = False  # since `findings.md` was written
        with suppress(DamagedLedgerError):  # every use raises it again, but for `rebuild`
            self.db  # noqa: B018

    @cached_property
    def db(self) -> database.Database:
        return _open_database(self.repo, self._create, self.patience, self.warn)

    @cached_property
    def recipient(self) -> Recipient:
        """How results reach whoever acts."""
        from auwai.adapters import recipients

        return self._recipient or (recipients.of_shell() if self.actor.agent else recipients.PERSON)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.db)

    def save_cache(self) -> None:
        if "cache" in vars(self) and self.cache.unsaved and not self.db.in_transaction:
            with self.if_convenient():
                self.cache.save()

    def close(self) -> None:
        if "db" in vars(self):
            self.db.close()

    def disconnect(self) -> None:
        """The next use opens the ledger again."""
        self.close()
        vars(self).pop("db", None)
        vars(self).pop("cache", None)

    def require_writable(self) -> None:
        """A read-only ledger answers from a private copy, where nothing would be kept."""
        if path := self.db.copy_of:
            raise LedgerError(
                f"{path} is read-only; it can be queried, verified and merged from", "read_only"
            )

    def warn(self, message: str) -> None:
        if self._warn and message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def warn_unless_utf8(self, path: str, *texts: bytes | None) -> None:
        """For whoever hands out these texts of a file."""
        if not all(is_utf8(text) for text in texts if text):
            self.warn_of_encoding(path)

    def warn_of_encoding(self, path: str) -> None:
        self.warn(
            f"{path} is not UTF-8, so some of it is shown wrongly or as \ufffd; "
            "read that in an editor that knows its encoding"
        )

    def as_reader(self, wanted: Readers) -> Readers:
        """Chooses the marks of whoever acts: by author where `wanted` counts authors."""
        author, session = self.author(), self.actor.session
        session = None if is_address(session or "") else session
        name = (author or session) if wanted.at_least > 1 else (session or author)
        human = wanted.human and not self.actor.agent
        return Readers(by=[name], human=human, people=wanted.people) if name else ANYONE

    def own_marks(self) -> Readers:
        """For telling whether whoever acts has done something already."""
        return self.as_reader(Readers(human=True))

    def signatures(self, base: str | None = None) -> Signatures | None:
        """By the `allowed_signers` of this commit, or else of the default branch; if it has one."""
        from auwai.git import default_branch
        from auwai.sharing import signatures

        commit = base or default_branch.tip(self.repo.root)
        return signatures.at(self.db, self.cache, self.repo, commit) if commit else None

    def sources(self) -> Sources:
        return Sources(self.db, self.repo.root)

    @contextmanager
    def writing(self) -> Iterator[Journal]:
        """One transaction. Once it is committed, its events are appended to the log too."""
        from auwai.ledger.journal import Journal

        with self.db.writing():
            journal = Journal(self.db, self.actor, self.repo.root, self.author)
            yield journal
            journal.settle()
        self.may_have_moved_findings |= not journal.kinds.isdisjoint(("finding", "sync"))
        with suppress(apsw.Error):
            head_file.follow(self.db, self.repo)
        self.save_log()

    def save_log(self) -> None:
        """Where that fails the events are safe in the ledger, and the next command tries again."""
        try:
            place = self.db.path and folder.locate(self.repo)  # a temporary copy has no log
            if place and not folder.is_saved(self.db, place):
                from auwai.sharing import outbox

                outbox.save(self.db, place)
        except (OSError, apsw.Error, LedgerError) as error:
            trace(f"skipping the log in git's folder: {error}")

    def accept_loss(self) -> None:
        """Stop saying that the ledger lacks events that it had, if someone was there to be told."""
        if self._warn:
            head_file.reset(self.db, self.repo)

    @contextmanager
    def afterwards(self, what: str) -> Iterator[None]:
        """For work that follows a commit. To fail now would invite a retry of what was done."""
        try:
            yield
        except (OSError, apsw.Error, InputError, LedgerError) as error:
            self.warn(f"{what} was not brought up to date: {error}")

    @contextmanager
    def if_convenient(self) -> Iterator[None]:
        """For work that a later command can do as well: give up if the ledger cannot be written."""
        patience, self.db.patience = self.db.patience, 0
        try:
            with suppress(apsw.BusyError, apsw.ReadOnlyError, apsw.FullError):
                yield
        finally:
            self.db.patience = patience
