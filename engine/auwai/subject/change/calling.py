"""The calls into a change from outside it, and those between its units."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auwai.calls import asking, facts, words
from auwai.calls.definitions import TYPES, Definition
from auwai.calls.graph import Edge, Graph, callers_first
from auwai.calls.languages import LANGUAGES
from auwai.formats.chunks import Row
from auwai.formats.source import digest
from auwai.indexer.languages import language_of
from auwai.ledger.db.database import Database, among
from auwai.ledger.index.queries import Chunk
from auwai.ledger.log.event_types import Version
from auwai.lineage.differences import Difference
from auwai.lineage.passage import Passage
from auwai.subject.change.division import Division
from auwai.subject.change.units import Caller, Callers
from auwai.subject.reach import Reach
from auwai.workspace import Workspace

# Of source to search for one change: seconds. A common name in a large tree would take minutes.
_MOST_BYTES = 3_000_000
_ABOVE_A_HEADER = re.compile(rb"\s*(?://|/\*|\*|#|@|\[)")
_IN_A_HEADER = re.compile(rb"//[^\n]*|#[^\n]*|[(\[]|[)\]]|[{;]|=>|:\s*(?=\n|#|$)")


class _Wanted(NamedTuple):
    unit: Difference
    now: tuple[str, str] | None  # its path and symbol
    was: Definition | None  # if it has left its name or its file

    def is_listed(self) -> bool:
        """Whether its callers may have to change with it."""
        old, new = self.unit.old, self.unit.new
        if self.was and (not new.chunks or self.was.symbol != new.version.symbol):
            return True
        return self.unit.kind == "modified" and _signature(old) != _signature(new)


def _is_followed(version: Version) -> bool:
    """Whether it is a definition in a language whose calls are followed."""
    return bool(version.symbol) and language_of(version.path) in LANGUAGES


def gone(unit: Difference) -> Definition | None:
    """The definition that the unit took away, renamed or moved."""
    old, new = unit.old, unit.new
    if not (old.chunks and _is_followed(old.version)):
        return None
    if unit.kind == "dropped" or (new.chunks and new.version[:2] == old.version[:2]):
        return None
    return Definition(old.version.path, old.version.symbol, old.chunks[0].kind, 0)


def all_gone(change: Division) -> list[Definition]:
    return list(filter(None, map(gone, change.differences)))


def _signature(side: Passage) -> bytes:
    """From its name to its body, without layout."""
    name = side.version.symbol.rpartition(".")[2].encode()
    lines = (line for line in side.text.lines if not _ABOVE_A_HEADER.match(line))
    text = b"\n".join(lines)
    if not (named := re.search(re.escape(name) + rb"\s*[(<\[=:]", text)):
        return b""
    depth, end = 0, len(text)
    for sign in _IN_A_HEADER.finditer(text, named.start()):
        depth += (sign[0] in b"([") - (sign[0] in b")]")
        if not depth and sign[0][:1] in b"{;=:":
            end = sign.start()
            break
    header = text[text.rfind(b"\n", 0, named.start()) + 1 : end]
    return re.sub(rb"//.*|# .*|\s|,(?=\s*\))", b"", header)


def _wanted(change: Division) -> Iterator[_Wanted]:
    for unit in change.differences:
        new, was = unit.new, gone(unit)
        is_known = new.chunks and _is_followed(new.version)
        if (is_known or was) and unit.kind not in ("layout", "dropped"):
            yield _Wanted(unit, new.version[:2] if is_known else None, was)


def outside(work: Workspace, change: Division, *, quickly: bool) -> dict[str, Callers]:
    """By unit, for those whose callers are known."""

    def question(graph: Graph) -> dict[str, Callers]:
        synced = "SELECT hash FROM events WHERE kind = 'sync' ORDER BY seq DESC LIMIT 1"
        units = digest(among(each.id for each in change.differences).encode())
        key = f"callers {facts.VERSION} {work.db.value(synced)} {units}"
        rows = work.cache.get(key, lambda: list(_count(graph, change)))
        return {
            id: Callers(certain, possible, None if listed is None else [Caller(*c) for c in listed])
            for id, certain, possible, listed in rows
        }

    sides = (side for unit in change.differences for side in (unit.old, unit.new))
    if not any(_is_followed(side.version) for side in sides):
        return {}
    return asking.ask(work, (), question, quickly=quickly)


def _count(graph: Graph, change: Division) -> Iterator[tuple[object, ...]]:
    edited: dict[str, set[str]] = defaultdict(set)
    loose: dict[str, list[Row | Chunk]] = defaultdict(list)  # edited, and in no definition
    for unit in change.differences:
        if unit.kind in ("added", "modified"):
            edited[unit.path] |= {row.symbol for row in unit.new.chunks} - {""}
            loose[unit.path] += (row for row in unit.new.chunks if not row.symbol)
    chosen = _affordable(graph.code.db, list(_wanted(change)))
    before = graph.with_gone(all_gone(change))
    ends = {each.unit: list(_ends(graph, each)) for each in chosen}
    edges: dict[Definition, list[Edge]] = defaultdict(list)
    for asked, is_gone in ((graph, False), (before, True)):
        callees = {end for each in ends.values() for end in each if (not end.line) == is_gone}
        for edge in asked.callers(callees, but=edited):
            if not any(
                r.start_line <= edge.site.line <= r.end_line for r in loose[edge.caller.path]
            ):
                edges[edge.callee].append(edge)
    for each in chosen:
        own, found = {end[:2] for end in ends[each.unit]}, dict[Definition, Edge]()
        calls = (edge for end in ends[each.unit] for edge in edges[end])
        for edge in sorted(calls, key=lambda e: (not e.is_certain, e.caller.path, e.site.line)):
            if edge.caller[:2] not in own:
                found.setdefault(edge.caller, edge)
        rows = [(*edge.caller[:2], edge.site.line, edge.is_certain) for edge in found.values()]
        certain = sum(edge.is_certain for edge in found.values())
        yield (
            each.unit.id,
            certain,
            len(found) - certain,
            rows if rows and each.is_listed() else None,
        )


def _ends(graph: Graph, wanted: _Wanted) -> Iterator[Definition]:
    if wanted.now and (now := graph.code.definition(*wanted.now)):
        yield now
        yield from graph.resolver(now.path).constructors(now) if now.kind in TYPES else ()
    if wanted.was:  # which is still there if only a part of it went
        yield graph.code.definition(*wanted.was[:2]) or wanted.was


def _affordable(db: Database, wanted: Sequence[_Wanted]) -> list[_Wanted]:
    """Those that are to be listed first, and then the rarest names. The change's own files, which
    were parsed anyway, are not counted."""
    sizes: dict[str, dict[str, int]] = {}
    free = {path for each in wanted for path in each.unit.paths}

    def files(each: _Wanted) -> dict[str, int]:
        found: dict[str, int] = {}
        for symbol in {side.version.symbol for side in (each.unit.old, each.unit.new)} - {""}:
            name = words.called_as(symbol, LANGUAGES.get(language_of(each.unit.path)))
            if name not in sizes:
                sizes[name] = {p: n for p, n in words.sizes(db, [name]).items() if p not in free}
            found |= sizes[name]
        return found

    chosen, taken, spent = [], set[str](), 0
    for each, needed in sorted(
        ((each, files(each)) for each in wanted),
        key=lambda pair: (not (pair[1] and pair[0].is_listed()), sum(pair[1].values())),
    ):
        cost = sum(size for path, size in needed.items() if path not in taken)
        if spent + cost <= _MOST_BYTES:
            chosen.append(each)
            taken.update(needed)
            spent += cost
    return chosen


def in_order(work: Workspace, units: Sequence[Difference], reach: Reach | None) -> list[Difference]:
    """Units that call each other come at the place of the first, callers before callees."""
    if reach:
        return sorted(units, key=lambda unit: reach.turns.get(unit.new.version[:2], 0))
    graph = Graph(work)
    parts: dict[Definition, list[Difference]] = defaultdict(list)
    for unit in units:
        path, symbol, _ = unit.new.version
        if (
            unit.new.chunks
            and graph.code.language(path)
            and (own := graph.code.definition(path, symbol))
        ):
            parts[own].append(unit)
    names = {words.called_as(each.symbol, graph.code.language(each.path)) for each in parts}
    calls: dict[Definition, list[Definition]] = defaultdict(list)
    neighbours: dict[Definition, list[Definition]] = defaultdict(list)
    for caller, own_units in parts.items():
        for callee in _callees_among(graph, caller, own_units, names):
            if callee in parts and _scope(parts[callee][0]) == _scope(own_units[0]):
                calls[caller].append(callee)
                neighbours[caller].append(callee)
                neighbours[callee].append(caller)
    position = {each: n for n, each in enumerate(parts)}
    definition = {unit: own for own, each in parts.items() for unit in each}
    ordered: dict[Difference, None] = {}
    for unit in units:
        if unit not in ordered and (first := definition.get(unit)) in neighbours:
            group = sorted(callers_first([first], neighbours.__getitem__), key=position.__getitem__)
            ordered |= {
                u: None for own in callers_first(group, calls.__getitem__) for u in parts[own]
            }
        ordered[unit] = None
    return list(ordered)


def _scope(unit: Difference) -> str:
    return unit.new.chunks[0].scope


def _callees_among(
    graph: Graph, caller: Definition, units: Sequence[Difference], names: set[str]
) -> list[Definition]:
    """Its file is parsed only if it has one of these names."""
    text = b"\n".join(unit.new.content or b"" for unit in units).decode(errors="replace")
    if not any(map(names.__contains__, set(re.findall(r"[\w$]+", text)) - {caller.name})):
        return []
    return [edge.callee for edge in graph.callees(caller, possible=False) if edge.callee != caller]
