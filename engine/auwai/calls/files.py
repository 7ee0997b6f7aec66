"""The files of the index, for finding the one that an import names."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property, lru_cache

from auwai.formats import source
from auwai.workspace import Workspace


class Files:
    def __init__(self, work: Workspace, gone: Collection[str] = ()) -> None:
        """Those that are `gone` count as if they were still there."""
        self._db, self._root, self._gone = work.db, work.repo.root, gone
        self.has, self.lines = cache(self._has), lru_cache(64)(self._lines)

    def _has(self, path: str) -> bool:
        query = "SELECT 1 FROM files WHERE path = ? AND hash IS NOT NULL"
        return path in self._gone or bool(self._db.row(query, path))

    def has_folder(self, path: str) -> bool:
        return bool(self._db.row("SELECT 1 FROM partitions WHERE id = ?", f"{path}/"))

    def _lines(self, path: str) -> list[bytes]:
        return source.read_lines(self._root, path) or []

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """By the last part of their paths."""
        found = defaultdict(list)
        for path in {*self._db.column("SELECT path FROM files WHERE hash NOTNULL"), *self._gone}:
            found[path.rpartition("/")[2]].append(path)
        return found
