"""What some entry points reach by their calls: all that `--from` lets a subject hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from auwai.formats.phrases import count
from auwai.viewing import targets
from auwai.workspace import Workspace

if TYPE_CHECKING:  # every `next` imports this module
    from auwai.calls.definitions import Definition
    from auwai.calls.graph import Graph

Key = tuple[str, str]  # a definition's path and symbol, which outlast an edit to it


class Reach(NamedTuple):
    entries: list[Key]
    turns: dict[Key, int]  # callers before callees


def of_targets(work: Workspace, names: Sequence[str]) -> Reach:
    from auwai.calls import asking

    def question(graph: Graph) -> tuple[Reach, list[Definition]]:
        chunks = (chunk for name in names for chunk in targets.select(work, name).chunks)
        reached = graph.reach(entries := asking.definitions(graph, chunks))
        possible = {edge.callee for each in reached for edge in graph.callees(each)}
        return _reach(entries, reached), sorted(possible.difference(reached))

    reach, doubtful = asking.ask(work, asking.paths_of(work, names), question)
    if doubtful:
        work.warn(
            f"left out, as only possible calls lead there: {count(len(doubtful), 'definition')}, "
            f"such as {doubtful[0].path}::{doubtful[0].symbol}; a further --from adds one"
        )
    return reach


def of_entries(work: Workspace, entries: Sequence[Key]) -> Reach:
    """As the code is now. Those that are gone reach nothing."""
    from auwai.calls import asking

    def question(graph: Graph) -> Reach:
        found = (graph.code.outline(path).definitions.get(symbol) for path, symbol in entries)
        return _reach(present := list(filter(None, found)), graph.reach(present))

    return asking.ask(work, {path for path, _ in entries}, question)


def _reach(entries: Sequence[Definition], reached: Sequence[Definition]) -> Reach:
    return Reach([each[:2] for each in entries], {d[:2]: n for n, d in enumerate(reached, 1)})
