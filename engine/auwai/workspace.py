"""A repository with its ledger open: what every use case works on."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

from auwai.errors import LedgerError
from auwai.ledger import database
from auwai.ledger.journal import Actor, Journal, writing
from auwai.ledger.texts import Tree
from auwai.repo import Repo, find_repo


def _open_database(repo: Repo, *, create: bool, patience: float | None) -> database.Database:
    if not create and not repo.folder.is_dir():
        raise LedgerError(f"{repo.root} has no ledger yet; run `auwai index` there first")
    path = repo.database
    repo.prepare(create)
    if path.parent != repo.folder:  # which must stay gone if someone has just deleted it
        path.parent.mkdir(parents=not path.is_relative_to(repo.folder), exist_ok=True)
    db = database.connect(path, create=True, patience=patience)
    with database.explained(path), database.closed_on_error(db):
        if db.pragma("user_version") < database.VERSION:
            from auwai.ledger import migrations

            migrations.upgrade(db)
    return db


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
    ) -> None:
        self.repo = find_repo(start)
        self.base = Path(os.path.realpath(start))  # relative targets start here
        self.actor = actor
        self.db = _open_database(self.repo, create=create, patience=patience)
        self.processes = processes  # whether a large index may use worker processes
        self._warn = warn
        self._warned: set[str] = set()

    def warn(self, message: str) -> None:
        if self._warn and message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def tree(self) -> Tree:
        return Tree(self.db, self.repo.root)

    @contextmanager
    def writing(self) -> Iterator[Journal]:
        with writing(self.db, self.actor, self.repo.root) as journal:
            yield journal

    @contextmanager
    def if_convenient(self) -> Iterator[None]:
        """For work that a later command can do as well: give up if the ledger cannot be written."""
        patience, self.db.patience = self.db.patience, 0
        try:
            with suppress(apsw.BusyError, apsw.ReadOnlyError, apsw.FullError):
                yield
        finally:
            self.db.patience = patience
