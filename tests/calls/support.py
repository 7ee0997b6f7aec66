import re
from textwrap import dedent
from typing import NamedTuple

from auwai.calls.languages import LANGUAGES


class Edge(NamedTuple):
    path: str
    line: int
    column: int
    caller: str
    callee_path: str
    callee: str
    certain: bool


def write(project, text):
    """Files, each after a line `--- PATH`."""
    _, *parts = re.split(r"(?m)^--- (.+)\n", dedent(text))
    for path, content in zip(parts[::2], parts[1::2], strict=True):
        project.write(path, content)
    return parts[::2]


def indexed(project, text):
    paths = write(project, text)
    project.commit()
    project.call("index")
    return paths


def ends(calls):
    """A possible one has a question mark."""
    return [f"{call.path}::{call.symbol}{'' if call.certain else '?'}" for call in calls]


def all_calls(ledger):
    """As `callees` gives them, and as `callers` does."""
    chunks = {(c.path, c.symbol): c for c in ledger.chunks() if c.language in LANGUAGES}
    outgoing, incoming = set(), set()
    for (path, symbol), chunk in chunks.items():
        for c in ledger.callees(chunk.id):
            outgoing.add(Edge(path, c.line, c.column, symbol, c.path, c.symbol, c.certain))
        for c in ledger.callers(chunk.id):
            incoming.add(Edge(c.path, c.line, c.column, c.symbol, path, symbol, c.certain))
    return outgoing, incoming
