"""A pack's schema script: reading it, and trying it in memory to learn what it declares."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

import apsw

from auwai.errors import InputError
from auwai.packs import sandbox, sqltext
from auwai.packs.files import MIB, inside, read_text
from auwai.packs.manifest import Manifest
from auwai.packs.sqltext import Statement, fold, name_of, quote
from auwai.packs.tables import Table, read_objects, read_table, read_tables, reshape


@dataclass(frozen=True)
class Source:
    manifest: Manifest
    text: str | None  # None: the pack has no schema file

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.text, self.manifest.extends_columns)).encode()).hexdigest()


@dataclass(frozen=True)
class Step:
    """A statement of the script, or an entry of `extends_columns`."""

    place: str
    sql: str
    kind: Literal["create", "add", "extend", "alter", "insert", "other"]
    name: str = ""  # folded: what is created, altered or inserted into
    rest: str = ""  # what follows that name; for add and extend, the column's definition
    columns: tuple[str, ...] = ()  # that an insert fills

    @property
    def digest(self) -> str:
        return hashlib.sha256(sqltext.essence(self.sql).encode()).hexdigest()


@dataclass(frozen=True)
class Blueprint:
    """What the script makes of an empty database."""

    steps: tuple[Step, ...]
    tables: Mapping[str, Table]
    objects: Mapping[str, str]
    json_columns: Mapping[str, list[str]]
    renamed: Mapping[str, Mapping[str, str]]  # table, old column, new column


def read_source(manifest: Manifest) -> Source:
    return Source(manifest, read_text(inside(manifest.folder, manifest.schema_file), 4 * MIB))


def draft(source: Source) -> Blueprint:
    """Run the script where it can do no harm."""
    file = str(source.manifest.folder / source.manifest.schema_file)
    steps = []
    marked: dict[str, list[str]] = {}
    renamed: dict[str, dict[str, str]] = {}
    with (
        sandbox.connect(None) as db,
        sandbox.transaction(db, write=True),
        sandbox.bounded(db, file, sandbox.SECONDS),
    ):
        for step in _steps(source, file):
            run_step(db, step)
            if step.kind == "insert" and (table := read_table(db, step.name)):
                step = replace(step, columns=step.columns or tuple(table.writable))
            elif step.kind == "create" and (table := read_table(db, step.name)):
                marked.setdefault(step.name, sorted(sqltext.json_columns(table.sql)))
            elif step.kind == "alter":
                words = [name_of(token[0]) for token in sqltext.tokens(step.rest)]
                if words[0] == "rename":
                    renamed.setdefault(step.name, {})[words[-3]] = words[-1]
            elif step.kind == "other" and fold(next(sqltext.tokens(step.sql))[0]) == "drop":
                # With IF EXISTS and nothing to drop, the authorizer is not asked. It would be on
                # a user's database, so the author should hear of it now.
                raise InputError(f"{step.place}: DROP is not allowed in a pack")
            steps.append(step)
        return Blueprint(tuple(steps), read_tables(db), read_objects(db), marked, renamed)


def run_step(db: apsw.Connection, step: Step) -> None:
    with blamed_on(step.place):
        if step.kind not in ("add", "extend"):
            sandbox.run(db, step.sql)
        elif (table := read_table(db, step.name)) and not table.virtual:
            _add_column(db, table, step)
        elif step.kind == "add":
            raise InputError(f"{step.place}: no ordinary table is named {step.name}")


@contextmanager
def blamed_on(place: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except sandbox.SQL_FAULTS as error:
        raise InputError(f"{place}: {str(error)[:300]}{advice}") from None


def _add_column(db: apsw.Connection, table: Table, step: Step) -> None:
    wrapped = f"({step.rest}\n)"
    items, after = sqltext.split_list(wrapped)
    names = list(sqltext.definitions(wrapped))
    if after or len(items) != 1 or not names:
        raise InputError(f"{step.place}: expected one column and its type, such as `note TEXT`")
    if names[0] not in map(fold, table.columns):
        reshape(db, table, sqltext.with_columns(table.name, table.sql, items))


def _steps(source: Source, file: str) -> Iterator[Step]:
    yield from map(_step, sqltext.statements(source.text or "", file))
    for table, column, kind in source.manifest.extends_columns:
        place = f"{source.manifest.folder / 'pack.yml'}: extends_columns.{table}.{column}"
        yield Step(place, "", "extend", fold(table), f"{quote(column)} {kind}")


def _from_the_verb(sql: str) -> Iterator[re.Match[str]]:
    """The tokens, less a WITH clause before an INSERT."""
    tokens, depth = sqltext.tokens(sql), 0
    first = next(tokens)
    if fold(first[0]) == "with":
        for token in tokens:
            depth += (token[0] == "(") - (token[0] == ")")
            if not depth and fold(token[0]) in ("insert", "replace"):
                first = token
                break
    return chain([first], tokens)


def _step(statement: Statement) -> Step:
    sql = statement.sql
    step = Step(statement.place, sql, "other")
    head = list(islice(_from_the_verb(sql), 12))
    words = [fold(token[0]) for token in head] + [""] * 12
    if words[0] == "create":
        at = 3 if words[1] in ("unique", "virtual") else 2
        at += 3 if words[at : at + 2] == ["if", "not"] else 0
    elif words[0] == "alter":
        at = 2
    elif words[0] in ("insert", "replace") and "into" in words:
        at = words.index("into") + 1
    else:
        return step
    at += 2 if words[at + 1] == "." else 0
    if not words[at + 1]:
        return step  # cut short; SQLite will say so
    step = replace(step, name=name_of(head[at][0]), rest=sql[head[at].end() :])
    if words[0] == "create":
        return replace(step, kind="create")
    if words[0] != "alter":
        named = sqltext.definitions(step.rest) if words[at + 1] == "(" else ()
        return replace(step, kind="insert", columns=tuple(named))
    if words[at + 1] == "add" and words[at + 2] not in ("constraint", "check"):
        last = at + 2 if words[at + 2] == "column" else at + 1
        return replace(step, kind="add", rest=sql[head[last].end() :])
    if words[at + 1 : at + 3] == ["rename", "to"]:
        raise InputError(f"{step.place}: a table cannot be renamed; create the new one and fill it")
    return replace(step, kind="alter")
