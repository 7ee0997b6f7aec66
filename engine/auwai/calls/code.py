"""The indexed source, as far as calls need it. It holds for one state of the ledger."""

from collections.abc import Collection
from functools import cache
from typing import Any

from auwai.calls import facts, words
from auwai.calls.definitions import Definition, Outline
from auwai.calls.facts import NO_FACTS, Facts, Site
from auwai.calls.files import Files
from auwai.calls.languages import LANGUAGES, Language
from auwai.formats import source
from auwai.indexer.chunker import dialect_of
from auwai.indexer.languages import language_of
from auwai.indexer.settings import CHUNKER_VERSION
from auwai.workspace import Workspace


class _Outdated(Exception):
    pass


class Code:
    def __init__(self, work: Workspace, gone: Collection[Definition]) -> None:
        self.work, self.db = work, work.db
        self.consulted: set[str] = set()  # the files that an answer rests on
        self.outline, self.facts = cache(self._outline), cache(self._facts)
        self.named, self.language = cache(self._named), cache(self._language)
        self._gone = gone
        self.files = Files(work, {each.path for each in gone})

    def _language(self, path: str) -> Language | None:
        return LANGUAGES.get(language_of(path))

    def _outline(self, path: str) -> Outline:
        self.consulted.add(path)
        query = "SELECT start_line, symbol, kind FROM chunks WHERE path = ? ORDER BY start_line"
        outline = Outline(path, self.db.rows(query, path))
        for each in self._gone:
            if each.path == path:
                outline.definitions.setdefault(each.symbol, each)
        return outline

    def definition(self, path: str, symbol: str) -> Definition | None:
        return self.outline(path).definitions.get(symbol) if symbol else None

    def _named(self, name: str, language: Language) -> list[Definition]:
        """The definitions of that name which code in this language could call."""
        gone = (each[:2] for each in self._gone if each.name == name)
        return [
            self.outline(path).definitions[symbol]
            for path, symbol in sorted({*words.defining(self.db, name), *gone})
            if language.calls_into(self.language(path))
        ]

    def _facts(self, path: str) -> Facts:
        self.consulted.add(path)
        hash = self.db.value("SELECT hash FROM files WHERE path = ?", path)
        if not (hash and self.language(path)):
            return NO_FACTS
        key = f"calls {facts.VERSION} {CHUNKER_VERSION} {hash} {path.rpartition('.')[2]}"
        try:
            found = self.work.cache.get(key, lambda: self._parse(path, hash))
        except _Outdated:
            return NO_FACTS  # `consulted` gets it refreshed
        if not found:
            self.work.warn(f"{path} costs too much to parse, so its calls are not known")
            return NO_FACTS
        return Facts(list(map(Site._make, found[0])), *found[1:])

    def _parse(self, path: str, hash: str) -> list[Any] | None:
        from auwai.calls.extraction import extract

        content = source.read_bytes(self.work.repo.root, path)
        if content is None or source.digest(content) != hash:
            raise _Outdated
        lines = source.split_lines(content)
        found = extract(dialect_of(path, lines), lines, self.outline(path))
        return found and [list(map(tuple, found.sites)), *found[1:]]
