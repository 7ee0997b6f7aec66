"""What a database's tables look like, and changing one without losing its rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import apsw

from auwai.packs import sandbox
from auwai.packs.sqltext import fold, quote

_AFFINITIES = {"INT": "INTEGER", "CHAR": "TEXT", "CLOB": "TEXT", "TEXT": "TEXT", "BLOB": "BLOB"}
_AFFINITIES |= {"REAL": "REAL", "FLOA": "REAL", "DOUB": "REAL"}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    not_null: bool
    default: str | None
    key: bool
    generated: bool

    @property
    def storage(self) -> str:
        """How values are kept. A change of this can change the values."""
        if self.generated:
            return "generated"
        matches = (kind for part, kind in _AFFINITIES.items() if part in self.type)
        return next(matches, "NUMERIC" if self.type else "BLOB")


@dataclass(frozen=True)
class Table:
    name: str
    sql: str
    virtual: bool
    rowid: str | None  # a name of the rowid that no column hides
    columns: Mapping[str, Column]

    @property
    def writable(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.generated]

    @property
    def serial(self) -> str | None:
        """The INTEGER PRIMARY KEY, which is the rowid under another name."""
        keys = [column for column in self.columns.values() if column.key]
        return keys[0].name if self.rowid and [key.type for key in keys] == ["INTEGER"] else None

    @property
    def required(self) -> list[str]:
        """The columns for which SQLite has no value of its own."""
        return [
            column.name
            for column in self.columns.values()
            if column.not_null and column.default is None and not column.generated
            if column.name != self.serial
        ]


def read_table(db: apsw.Connection, name: str) -> Table | None:
    """A table of the pack: not a view, and none of SQLite's or ours."""
    query = """SELECT list.name, sql, list.type = 'virtual', wr
               FROM pragma_table_list(?) list JOIN sqlite_schema USING (name)
               WHERE schema = 'main' AND list.type IN ('table', 'virtual')
                 AND sqlite_schema.type = 'table'"""
    row = db.execute(query, (name,)).get
    if not row or fold(name).startswith(("sqlite_", sandbox.RESERVED)):
        return None
    name, sql, virtual, without_rowid = row
    query = "SELECT * FROM pragma_table_xinfo(?) WHERE hidden != 1"
    columns = {
        column: Column(column, kind.upper(), bool(not_null), default, bool(key), hidden > 1)
        for _, column, kind, not_null, default, key, hidden in db.execute(query, (name,))
    }
    aliases = {"rowid", "_rowid_", "oid"} - set(map(fold, columns))
    rowid = None if without_rowid else max(aliases, default=None)
    return Table(name, sql, bool(virtual), rowid, columns)


def read_tables(db: apsw.Connection) -> dict[str, Table]:
    names = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    return {fold(table.name): table for (name,) in names if (table := read_table(db, str(name)))}


def read_objects(db: apsw.Connection) -> dict[str, str]:
    """The SQL of indexes, triggers and views, by kind and quoted name, as DROP takes them."""
    rows = db.execute("SELECT type, name, sql FROM sqlite_schema WHERE type != 'table'")
    return {f"{kind} {quote(fold(name))}": sql for kind, name, sql in rows if sql}


def unique_keys(db: apsw.Connection, table: Table) -> list[dict[str, str]]:
    """Each key's columns, with the collation that decides which values are the same."""
    keys = []
    query = 'SELECT name, origin FROM pragma_index_list(?) WHERE "unique" AND NOT partial'
    for index, origin in db.execute(query, (table.name,)).fetchall():
        key = dict(db.execute("SELECT name, coll FROM pragma_index_xinfo(?) WHERE key", (index,)))
        if None not in key:  # an index on an expression
            keys.append((origin, key))
    primary = {name: "BINARY" for name, column in table.columns.items() if column.key}
    if primary and all(origin != "pk" for origin, _ in keys):
        keys.append(("pk", primary))
    return [key for _, key in keys]


def reshape(
    db: apsw.Connection, old: Table, create: str, renamed: Mapping[str, str] | None = None
) -> None:
    """Give a table a new definition; ADD COLUMN cannot add `DEFAULT (datetime('now'))` or UNIQUE.

    Rowids, the AUTOINCREMENT counter, indexes and triggers stay. Foreign keys must be off.
    """
    aside = f"{sandbox.RESERVED}_aside"
    query = """SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE
               AND type IN ('index', 'trigger') AND sql NOT NULL"""
    attached = db.execute(query, (old.name,)).fetchall()
    # Else the rename would take other tables' foreign keys, views and triggers with it.
    db.pragma("legacy_alter_table", True)
    db.execute(f"ALTER TABLE {quote(old.name)} RENAME TO {aside}")
    db.pragma("legacy_alter_table", False)
    sandbox.run(db, create)
    new = read_table(db, old.name)
    assert new is not None

    sources = {fold(name): quote(name) for name in old.columns}
    sources = {to: sources[was] for was, to in (renamed or {}).items() if was in sources} | sources
    pairs = {quote(name): sources[fold(name)] for name in new.writable if fold(name) in sources}
    if old.rowid and new.rowid and quote(new.serial or "") not in pairs:
        pairs[new.rowid] = old.rowid
    if pairs:
        # OR ABORT overrides an ON CONFLICT clause, which would drop rows in silence.
        db.execute(
            f"INSERT OR ABORT INTO {quote(new.name)} ({', '.join(pairs)})"
            f" SELECT {', '.join(pairs.values())} FROM {aside}"
        )
    if db.table_exists("main", "sqlite_sequence"):
        delete = """DELETE FROM sqlite_sequence WHERE name = :new
                      AND EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = :aside);
                    UPDATE sqlite_sequence SET name = :new WHERE name = :aside"""
        db.execute(delete, {"new": new.name, "aside": aside})
    db.execute(f"DROP TABLE {aside}")
    for (sql,) in attached:
        sandbox.run(db, str(sql))
