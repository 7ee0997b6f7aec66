"""Bringing a pack's database up to its schema: by additions alone, or by a rebuild."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import apsw
import orjson

from auwai.errors import InputError
from auwai.packs import sandbox, sqltext
from auwai.packs.files import not_linked
from auwai.packs.manifest import Manifest
from auwai.packs.schema import Blueprint, Source, Step, blamed_on, draft, read_source, run_step
from auwai.packs.sqltext import essence, fold, name_of, quote
from auwai.packs.tables import Table, read_objects, read_table, read_tables, reshape

_RECORD = f"{sandbox.RESERVED}_schema"
_FORMAT = 1
_SECONDS = 60  # the script has passed in memory; here its time depends on the data

Shape = Mapping[str, Mapping[str, str]]  # table, column, storage


@dataclass(frozen=True)
class Applied:
    """The schema that was applied last. It commits with its effects, in the database itself."""

    digest: str
    major: int
    shape: Shape
    definitions: Mapping[str, str]
    objects: list[str]
    steps: list[str]  # digests
    json_columns: Mapping[str, list[str]]


@dataclass(frozen=True)
class Rebuilt:
    backup: Path
    rows: Mapping[str, int]
    dropped: tuple[str, ...]


def database_path(home: Path, manifest: Manifest) -> Path:
    return not_linked(home / "data" / "store" / f"{manifest.name}.db")


@contextmanager
def open_current(home: Path, manifest: Manifest) -> Iterator[tuple[apsw.Connection, Applied]]:
    """The pack's database, with the schema as it is now."""
    source = read_source(manifest)
    path = database_path(home, manifest)
    # A schema that is refused leaves no file behind.
    blueprint = None if path.exists() else draft(source)
    path.parent.mkdir(parents=True, exist_ok=True)
    with sandbox.connect(path) as db:
        applied = _last_applied(db)
        if not applied or applied.digest != source.digest:
            blueprint = blueprint or draft(source)
            with sandbox.transaction(db, write=True):
                applied = _last_applied(db)  # another process may have been quicker
                if not applied or applied.digest != source.digest:
                    if applied and any(losses := _losses(applied.shape, blueprint)):
                        raise _refusal(manifest, applied, *losses)
                    applied = apply(db, source, blueprint, applied)
        db.pragma("foreign_keys", True)
        yield db, applied


def rebuild(home: Path, manifest: Manifest) -> Rebuilt:
    """In place and in one transaction, because other processes may have the file open."""
    source = read_source(manifest)
    blueprint = draft(source)
    path = database_path(home, manifest)
    if not path.exists():
        raise InputError(f"{manifest.name} has no database yet, so there is nothing to rebuild")
    stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
    backup = path.parent / "backups" / f"{manifest.name}-{stamp}.db"
    with sandbox.connect(path) as db, sandbox.transaction(db, write=True):
        last = _last_applied(db)
        dropped, retyped = _losses(_shape(read_tables(db)), blueprint)
        if last and manifest.major <= last.major and (dropped or retyped):
            raise _refusal(manifest, last, dropped, retyped)
        backup.parent.mkdir(exist_ok=True)
        try:
            # From a second connection: the one that holds the write lock cannot be copied.
            with (
                sandbox.connect(path) as old,
                sandbox.connect(backup) as copy,
                copy.backup("main", old, "main") as copying,
            ):
                copying.step()
            apply(db, source, blueprint, last, exactly=True)
        except BaseException:
            backup.unlink(missing_ok=True)
            raise
        rows = {
            table.name: db.execute(f"SELECT count(*) FROM {quote(table.name)}").get
            for table in blueprint.tables.values()
        }
    carried = {f"{table}.{old}" for table, names in blueprint.renamed.items() for old in names}
    return Rebuilt(backup, rows, tuple(name for name in dropped if name not in carried))


def apply(
    db: apsw.Connection,
    source: Source,
    blueprint: Blueprint,
    last: Applied | None,
    exactly: bool = False,
) -> Applied:
    """Inside a transaction. Only with `exactly` is anything removed that holds data."""
    file = str(source.manifest.folder / source.manifest.schema_file)
    with sandbox.bounded(db, file, _SECONDS):
        _drop_outdated(db, blueprint, last, exactly)
        existing = read_tables(db)
        for name, table in existing.items():
            advice = f"; the rows of {table.name} must fit it: add a DEFAULT, or loosen the rule"
            with blamed_on(file, advice):
                if name in blueprint.tables:
                    _update_table(db, table, blueprint, last, exactly)
                elif exactly:
                    db.execute(f"DROP TABLE {quote(name)}")
        _run_script(db, blueprint, last, existing.keys() & blueprint.tables.keys())
    owned_tables(db, source.manifest)
    applied = Applied(
        digest=source.digest,
        major=source.manifest.major,
        shape=_shape(blueprint.tables),
        definitions={name: essence(table.sql) for name, table in blueprint.tables.items()},
        objects=list(blueprint.objects),
        steps=[step.digest for step in blueprint.steps],
        json_columns=blueprint.json_columns,
    )
    db.execute(
        f"""CREATE TABLE IF NOT EXISTS {_RECORD} (format INTEGER NOT NULL, applied TEXT NOT NULL);
            DELETE FROM {_RECORD}; INSERT INTO {_RECORD} VALUES (?, ?)""",
        (_FORMAT, orjson.dumps(applied).decode()),
    )
    return applied


def owned_tables(db: apsw.Connection, manifest: Manifest) -> dict[str, Table]:
    found = {name: table for name in manifest.owned_tables if (table := read_table(db, name))}
    if missing := [name for name in manifest.owned_tables if name not in found]:
        absent = read_source(manifest).text is None
        raise InputError(
            f"{manifest.folder / 'pack.yml'}: owned_tables lists {', '.join(missing)}, but"
            f" {manifest.schema_file} {'does not exist' if absent else 'creates no such table'}"
        )
    return found


def _last_applied(db: apsw.Connection) -> Applied | None:
    if not db.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", (_RECORD,)).get:
        return None
    for version, record in db.execute(f"SELECT format, applied FROM {_RECORD}").fetchall():
        if version != _FORMAT:
            raise InputError(f"{db.filename} has format {version!r}, not {_FORMAT}; upgrade auwai")
        return Applied(**orjson.loads(str(record)))
    return None


def _shape(tables: Mapping[str, Table]) -> Shape:
    return {
        name: {fold(column.name): column.storage for column in table.columns.values()}
        for name, table in tables.items()
    }


def _losses(before: Shape, blueprint: Blueprint) -> tuple[list[str], list[str]]:
    """What is dropped, and what is stored in another way."""
    after = _shape(blueprint.tables)
    dropped, retyped = [name for name in before if name not in after], []
    for table in (name for name in before if name in after):
        for column, storage in before[table].items():
            if column not in after[table]:
                dropped.append(f"{table}.{column}")
            elif storage != after[table][column]:
                retyped.append(f"{table}.{column}")
    return dropped, retyped


def _refusal(
    manifest: Manifest, last: Applied, dropped: list[str], retyped: list[str]
) -> InputError:
    changes = {"drops or renames": dropped, "changes the type of": retyped}
    what = " and ".join(f"{verb} {', '.join(names)}" for verb, names in changes.items() if names)
    bump = f"raise the major version in pack.yml to {last.major + 1} and "
    return InputError(
        f"{manifest.schema_file} {what}; the data is untouched. Undo that, or"
        f" {bump if manifest.major <= last.major else ''}run `auwai pack rebuild {manifest.name}`"
    )


def _drop_outdated(
    db: apsw.Connection, blueprint: Blueprint, last: Applied | None, exactly: bool
) -> None:
    """Indexes, triggers and views hold no data of their own: the script makes them again."""
    for name, sql in read_objects(db).items():
        if name in blueprint.objects:
            outdated = essence(sql) != essence(blueprint.objects[name])
        else:
            outdated = last is not None and name in last.objects
        if outdated or exactly:
            db.execute(f"DROP {name.replace(' ', ' IF EXISTS ', 1)}")


def _update_table(
    db: apsw.Connection, table: Table, blueprint: Blueprint, last: Applied | None, exactly: bool
) -> None:
    name = fold(table.name)
    wanted = blueprint.tables[name]
    if essence(table.sql) == essence(wanted.sql):
        return
    if exactly:
        reshape(db, table, wanted.sql, blueprint.renamed.get(name))
        return
    before = last.definitions.get(name) if last else None
    edited = before not in (None, essence(wanted.sql))
    if table.virtual or wanted.virtual:
        if edited:
            reshape(db, table, wanted.sql)
        return
    # A table that another program made keeps its definition, and columns that we never knew.
    base, other = (wanted, table) if edited else (table, wanted)
    known = sqltext.definitions(base.sql)
    added = [sql for column, sql in sqltext.definitions(other.sql).items() if column not in known]
    if added or edited:
        reshape(db, table, sqltext.with_columns(base.name, base.sql, added) if added else base.sql)


def _run_script(
    db: apsw.Connection, blueprint: Blueprint, last: Applied | None, shaped: set[str]
) -> None:
    """Run what has not happened yet. The tables in `shaped` have their final form already."""
    done = set(last.steps if last else ())
    for step in blueprint.steps:
        if step.kind == "create":
            # Triggers have names of their own, apart from those of the other three kinds.
            query = """SELECT count(*) FROM sqlite_schema
                       WHERE name = ? COLLATE NOCASE AND (type = 'trigger') = ?"""
            if not db.execute(query, (step.name, _kind(step) == "trigger")).get:
                run_step(db, _after_renames(step, blueprint, shaped))
        elif step.kind == "other":
            if step.digest not in done:
                run_step(db, step)
        elif step.name not in shaped:
            if step.name in blueprint.tables or step.kind == "extend" or step.digest not in done:
                run_step(db, step)
        elif step.kind == "insert" and step.digest not in done:
            table = read_table(db, step.name)
            assert table is not None
            _sow(db, step, table)


def _kind(create: Step) -> str:
    words = essence(create.sql.removesuffix(create.rest)).lower().split()
    return "index" if words[1] == "unique" else words[1]


def _after_renames(create: Step, blueprint: Blueprint, shaped: set[str]) -> Step:
    """An index, trigger or view may use a name that a later line of the script changes."""
    named = {name_of(token[0]) for token in sqltext.tokens(create.rest)}
    final = blueprint.objects.get(f"{_kind(create)} {quote(create.name)}")
    is_renamed = named & shaped & blueprint.renamed.keys()
    return replace(create, sql=final) if final and is_renamed else create


def _sow(db: apsw.Connection, step: Step, table: Table) -> None:
    """Insert only the rows that are missing: many seeds have no unique key to see to that."""
    words = [fold(token[0]) for token in sqltext.tokens(step.sql)]
    verb, rest = step.sql.removesuffix(step.rest), step.rest
    if words[:2] == ["insert", "into"] and "select" not in words:
        # A seeded row that was edited since keeps its key.
        verb = f"INSERT OR IGNORE INTO {quote(table.name)}"
    if fold(next(sqltext.tokens(rest))[0]) in ("values", "select", "with"):
        # The table may have more columns by now, or another order, than at this line of the script.
        rest = f" ({', '.join(map(quote, step.columns))}) {rest}"
    step = replace(step, sql=verb + rest)

    given = set(map(fold, step.columns))
    compared = [quote(name) for name in table.writable if fold(name) in given]
    if table.virtual or not compared:
        run_step(db, step)
        return
    # Before an insert, a rowid that is yet to be chosen reads as -1.
    same = " AND ".join(
        f"NEW.{name} IN (-1, {name})"
        if name == quote(table.serial or "")
        else f"{name} IS NEW.{name}"
        for name in compared
    )
    before, trigger = "seed_rows_before", f"{sandbox.RESERVED}_seed"
    db.execute(
        f"""CREATE TEMP TABLE {before} AS SELECT {", ".join(compared)} FROM {quote(table.name)};
            CREATE INDEX temp.{trigger}_index ON {before} ({", ".join(reversed(compared))});
            CREATE TEMP TRIGGER {trigger} BEFORE INSERT ON main.{quote(table.name)}
            WHEN EXISTS (SELECT 1 FROM {before} WHERE {same}) BEGIN SELECT RAISE(IGNORE); END"""
    )
    run_step(db, step)
    db.execute(f"DROP TRIGGER temp.{trigger}; DROP TABLE temp.{before}")
