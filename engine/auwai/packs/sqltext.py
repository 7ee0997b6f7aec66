"""Cutting SQL into statements and column definitions.

This only decides what to run. What may run is decided by SQLite, in `sandbox`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import apsw

from auwai.errors import InputError

_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
      | (?P<code> (?:'[^']*')++ | (?:"[^"]*")++ | (?:`[^`]*`)++ | \[[^\]]*+\]
                | ['"`\[].* | [\w$\x80-\U0010ffff]+ | \S )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_JSON_COMMENT = re.compile(r"[ \t,]*(--|/\*)\s*json\b", re.IGNORECASE)
_QUOTES = "\"'`["
_CONSTRAINTS = ("constraint", "primary", "unique", "check", "foreign")


@dataclass(frozen=True)
class Statement:
    place: str
    sql: str


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def fold(name: str) -> str:
    """A name as SQLite compares it: only ASCII has case."""
    return name.encode().lower().decode()


def name_of(token: str) -> str:
    """The folded name that a token spells."""
    if token[0] == "[":
        token = token[1:-1]  # nothing is escaped there
    elif token[0] in _QUOTES:
        token = token[1:-1].replace(token[0] * 2, token[0])
    return fold(token)


def tokens(sql: str) -> Iterator[re.Match[str]]:
    return (match for match in _TOKEN.finditer(sql) if match["code"])


def essence(sql: str) -> str:
    """`sql` without its comments and layout."""
    return " ".join(token[0] for token in tokens(sql))


def statements(script: str, source: str) -> Iterator[Statement]:
    start, line, counted = None, 1, 0
    in_trigger, previous = False, ""
    for token in tokens(script):
        # SQLite takes it for a letter, and would make one name of a column and its type.
        if "\xa0" in token[0] and token[0][0] not in _QUOTES:
            number = script.count("\n", 0, token.start()) + 1
            raise InputError(f"{source}:{number}: a no-break space; type a plain space instead")
        if start is None:
            if token[0] == ";":
                continue
            start = token.start()
            line += script.count("\n", counted, start)
            counted = start
        # A trigger has semicolons of its own, up to `; END;`.
        if token[0] == ";" and (not in_trigger or fold(previous) == ";end"):
            in_trigger = not apsw.complete(script[start : token.end()])
            if not in_trigger:
                yield Statement(f"{source}:{line}", script[start : token.start()])
                start = None
        previous = previous[-1:] + token[0]
    if start is not None:
        yield Statement(f"{source}:{line}", script[start:])


def split_list(sql: str) -> tuple[list[str], str]:
    """The items of the first list in brackets, without outer comments, and what follows it."""
    items: list[str] = []
    depth, start, end = 0, None, 0
    for token in tokens(sql):
        if depth == 1 and token[0] in ",)":
            if start is not None:
                items.append(sql[start:end])
            start = None
            if token[0] == ")":
                return items, sql[token.end() :]
            continue
        if depth and start is None:
            start = token.start()
        depth += (token[0] == "(") - (token[0] == ")")
        end = token.end()
    return [], sql


def definitions(create_table: str) -> dict[str, str]:
    """Each column's definition, by its folded name."""
    firsts = ((next(tokens(item))[0], item) for item in split_list(create_table)[0])
    return {name_of(first): item for first, item in firsts if fold(first) not in _CONSTRAINTS}


def with_columns(table: str, create_table: str, added: list[str]) -> str:
    items, options = split_list(create_table)
    columns = len(definitions(create_table))
    body = ",\n  ".join([*items[:columns], *added, *items[columns:]])
    return f"CREATE TABLE {quote(table)} (\n  {body}\n){options}"


def json_columns(create_table: str) -> set[str]:
    """The columns that are followed, on their line, by a comment that starts with JSON."""
    marked = set()
    position = create_table.find("(")
    for name, definition in definitions(create_table).items():
        position = create_table.index(definition, position) + len(definition)
        if _JSON_COMMENT.match(create_table, position):
            marked.add(name)
    return marked
