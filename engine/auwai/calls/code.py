"""The indexed source, as far as calls need it. It holds for one state of the ledger."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from functools import cache, lru_cache
from typing import Any

from auwai.calls import facts, words
from auwai.calls.definitions import Definition, Outline
from auwai.calls.facts import NO_FACTS, Facts, Site
from auwai.calls.files import Files
from auwai.calls.languages import LANGUAGES, Language
from auwai.calls.routes import is_name
from auwai.formats import source
from auwai.indexer.chunker import dialect_of
from auwai.indexer.languages import language_of
from auwai.indexer.settings import CHUNKER_VERSION
from auwai.workspace import Workspace


class _Outdated(Exception):
    """The file is not as the index has it. `consulted` gets it refreshed."""


class Code:
    def __init__(self, work: Workspace, gone: Collection[Definition]) -> None:
        self.work, self.db, self._gone = work, work.db, gone
        self.consulted: set[str] = set()  # the files that an answer rests on
        self.files = Files(work, {each.path for each in gone})
        self.outline, self.facts = cache(self._outline), cache(self._facts)
        self.named, self.language = cache(self._named), cache(self._language)
        self._is_flat, self._by_symbol = cache(self._tell_if_flat), cache(self._group_sites)
        self._lines, self._alone = lru_cache(64)(self._read), cache(self._parse_alone)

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

    def _hash(self, path: str) -> str | None:
        self.consulted.add(path)
        hash: str | None = self.db.value("SELECT hash FROM files WHERE path = ?", path)
        return hash

    def _read(self, path: str) -> list[bytes]:
        """Empty if the file is not as the index has it."""
        content = source.read_bytes(self.work.repo.root, path) or b""
        return source.split_lines(content) if source.digest(content) == self._hash(path) else []

    # Whole files

    def _facts(self, path: str) -> Facts:
        if not self.language(path) or self._is_flat(path) or not (hash := self._hash(path)):
            return NO_FACTS
        key = f"calls {facts.VERSION} {CHUNKER_VERSION} {hash} {path.rpartition('.')[2]}"
        try:
            found = self.work.cache.get(key, lambda: self._parse_whole(path))
        except _Outdated:
            return NO_FACTS
        if not found:
            self._warn_of_cost(path)
            return NO_FACTS
        return Facts(list(map(Site._make, found[0])), *found[1:])

    def _parse_whole(self, path: str) -> list[Any] | None:
        from auwai.calls.extraction import extract

        if not (lines := self._lines(path)):
            raise _Outdated
        found = extract(dialect_of(path, lines), lines, self.outline(path))
        return found and [list(map(tuple, found.sites)), *found[1:]]

    def _warn_of_cost(self, path: str) -> None:
        self.work.warn(f"{path} costs too much to parse, so its calls are not known")

    def _group_sites(self, path: str) -> dict[str, list[Site]]:
        found, outline = defaultdict(list), self.outline(path)
        for site in self.facts(path).sites:
            found[outline.at(site.line).symbol].append(site)
        return found

    # One definition at a time, which is far quicker where a language allows it

    def _tell_if_flat(self, path: str) -> bool:
        language = self.language(path)
        if language and language.is_flat and path.endswith(".h"):
            language = LANGUAGES[dialect_of(path, self._lines(path))]
        return bool(language and language.is_flat)

    def _parse_alone(self, caller: Definition, only: Set[str] | None = None) -> list[Site]:
        from auwai.calls.extraction import extract

        lines, above, own = self._lines(caller.path), 0, list[bytes]()
        for first, last in self.outline(caller.path).runs.get(caller.symbol, ()):
            above = above if own else first - 1
            own += [b""] * (first - 1 - above - len(own)) + lines[first - 1 : last]
        outline = Outline(caller.path, [(1, caller.symbol, caller.kind)])
        if not (found := extract(language_of(caller.path), own, outline, only)):
            self._warn_of_cost(caller.path)
        return [site._replace(line=site.line + above) for site in (found or NO_FACTS).sites]

    # Either way

    def sites(self, caller: Definition) -> list[Site]:
        if self._is_flat(caller.path):
            return self._alone(caller)
        return self._by_symbol(caller.path).get(caller.symbol, [])

    def mentioning(self, path: str, names: Collection[str]) -> Iterator[Definition]:
        """The definitions of a file whose text has any of these names, without parsing it."""
        outline = self.outline(path)
        return iter(dict.fromkeys(map(outline.at, words.lines_with(self._lines(path), names))))

    def sites_naming(self, path: str, names: Set[str]) -> Iterator[tuple[Definition, Site]]:
        """Those of a file that may call something of one of these names, with their callers."""
        if self._is_flat(path):
            found = ((d, self._parse_alone(d, names)) for d in self.mentioning(path, names))
        else:
            known = self.outline(path).definitions
            found = ((known[symbol], sites) for symbol, sites in self._by_symbol(path).items())
        for caller, sites in found:
            yield from (
                (caller, s) for s in sites if s.route[-1] in names or not is_name(s.route[-1])
            )
