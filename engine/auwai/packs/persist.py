"""The `persist` tool: a pack's only way to its tables."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apsw

from auwai.errors import InputError
from auwai.packs import calls, contract, filters, sandbox
from auwai.packs.evolution import open_current, owned_tables
from auwai.packs.filters import Condition
from auwai.packs.manifest import Manifest
from auwai.packs.sqltext import fold, quote
from auwai.packs.tables import Table, unique_keys
from auwai.packs.values import json_columns, loaded, stored

# Each action's own arguments. All others but action, table and data are columns.
ACTIONS = {
    "practice": (),
    "recent_practice": ("where", "limit"),
    "save": ("upsert",),
    "update": ("where",),
    "recent": ("where", "limit"),
    "find": ("where", "order", "limit", "offset"),
    "summary": ("where",),
}
MAX_ROWS = 1000


@dataclass(frozen=True)
class _Call:
    db: apsw.Connection
    manifest: Manifest
    action: str
    table: Table
    options: Mapping[str, Any]
    fields: Mapping[str, Any]


def persist(
    home: Path, manifest: Manifest, arguments: Mapping[str, Any], session: str | None
) -> dict[str, Any]:
    given = calls.checked(arguments)
    action = calls.choice(given.pop("action", None) or "save", "action", ACTIONS)
    if not manifest.owned_tables:
        raise InputError(f"{manifest.name} has no tables; list them under schema.owned_tables")
    default = manifest.owned_tables[0] if action.endswith("practice") else None
    name = calls.choice(given.pop("table", None) or default, "table", manifest.owned_tables)
    if given.pop("db", None) not in (None, "", manifest.name):
        raise InputError(f"only the database of {manifest.name} can be reached; leave db out")
    options = {key: value for key in ACTIONS[action] if (value := given.pop(key, None)) is not None}
    fields = _fields(given)

    writes = action in ("practice", "save", "update")
    with open_current(home, manifest) as (db, applied):
        # Only a write can set off the pack's triggers; a read takes as long as its table needs.
        bounds = sandbox.bounded(db, action, sandbox.SECONDS) if writes else nullcontext()
        try:
            with sandbox.transaction(db, writes), bounds:
                table = owned_tables(db, manifest)[name]
                call = _Call(db, manifest, action, table, options, fields)
                if writes:
                    result = _update(call) if action == "update" else _save(call, session)
                    return {"ok": True, "table": name, **result}
                if action == "summary":
                    where = _matching(call)
                    sql = f"SELECT count(*) FROM {quote(table.name)} WHERE {where.sql}"
                    return {"table": name, "count": db.execute(sql, where.values).get}
                return _select(call, json_columns(table, applied.json_columns.get(fold(name), ())))
        except sandbox.SQL_FAULTS as error:
            hint = ""
            if action == "save" and str(error).startswith("UNIQUE"):
                hint = "; to change the row that is there, name its key in upsert"
            raise InputError(f"{action} on {name} was refused: {error}{hint}") from None


def _fields(given: dict[str, Any]) -> dict[str, Any]:
    data = calls.unwrapped(given.pop("data", None) or {}, "data")
    if not isinstance(data, dict):
        raise InputError("data must be an object of values by column")
    if twice := [name for name in data if given.get(name) not in (None, data[name])]:
        raise InputError(f"{contract.listed(twice)} is in data and beside it; send it once")
    # Some clients send null for each argument that they do not use.
    unused = {key for keys in ACTIONS.values() for key in keys if given.get(key) is None}
    return {name: value for name, value in given.items() if name not in unused} | data


def _save(call: _Call, session: str | None) -> dict[str, Any]:
    db, table = call.db, call.table
    values = _stamped(table, call.fields, "created_at")
    if session and "session_id" in table.writable and values.get("session_id") in (None, ""):
        values |= calls.checked({"session_id": session})
    key = _upsert_key(call)
    equal = (
        Condition(f"{quote(name)} = ? COLLATE {quote(collation)}", (stored(values.get(name)),))
        for name, collation in key.items()
    )
    same = filters.joined("AND", equal)
    identity = quote("id") if "id" in table.columns else table.rowid or "NULL"
    select = f"SELECT {identity} FROM {quote(table.name)} WHERE {same.sql}"
    # The write lock is held, so the row cannot appear between this look and the insert.
    if key and db.execute(select, same.values).fetchall():
        _check(call, values, key)
        _change(call, {name: value for name, value in call.fields.items() if name not in key}, same)
        return {"id": loaded(db.execute(select, same.values).get, False), "created": False}

    _check(call, values, [*key, *table.required])
    columns = f"({', '.join(map(quote, values))}) VALUES ({', '.join('?' * len(values))})"
    with sandbox.confined(db):
        rows = db.execute(
            f"INSERT INTO {quote(table.name)} {columns if values else 'DEFAULT VALUES'}"
            f" RETURNING {identity}",
            tuple(map(stored, values.values())),
        ).fetchall()
    if not rows:
        raise InputError(f"nothing was written: a rule in the schema of {table.name} skips the row")
    row_id = db.last_insert_rowid() if table.virtual else loaded(rows[0][0], False)
    return {"id": row_id} | ({"created": True} if key else {})


def _upsert_key(call: _Call) -> dict[str, str]:
    if not (given := call.options.get("upsert")):
        return {}
    names = given if isinstance(given, list) else [given]
    keys = unique_keys(call.db, call.table)
    for key in keys:
        if sorted(key) == sorted(map(str, names)):
            return key
    choices = " or ".join(f"[{contract.listed(key)}]" for key in keys) or "it has none"
    raise InputError(f"upsert must name a unique key of {call.table.name}: {choices}")


def _update(call: _Call) -> dict[str, Any]:
    where = calls.unwrapped(call.options.get("where") or {}, "where")
    if not where or (isinstance(where, list) and not all(where)):
        raise InputError('update needs where, such as {"id": 1}, to say which rows change')
    if not call.fields:
        raise InputError("update needs the new values, in data")
    _check(call, call.fields, call.table.required)
    return {"count": _change(call, call.fields, filters.where(call.table, where))}


def _change(call: _Call, fields: Mapping[str, Any], where: Condition) -> int:
    if not fields:
        return 0
    values = _stamped(call.table, fields, "updated_at")
    assignments = ", ".join(f"{quote(name)} = ?" for name in values)
    sql = f"UPDATE {quote(call.table.name)} SET {assignments} WHERE {where.sql}"
    sandbox.run(call.db, sql, (*map(stored, values.values()), *where.values))
    return call.db.changes()


def _stamped(table: Table, fields: Mapping[str, Any], name: str) -> dict[str, Any]:
    """With the time in the column `name`, unless the caller gave one or it is not for text."""
    column = table.columns.get(name)
    if not column or column.storage in ("INTEGER", "REAL", "generated") or fields.get(name):
        return dict(fields)
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return {**fields, name: now.replace("+00:00", "Z")}


def _check(call: _Call, values: Mapping[str, Any], required: Iterable[str]) -> None:
    """Report every violation at once, so that one more attempt is enough."""
    problems: list[str] = []
    if call.action == "practice" or contract.holds_practice(call.manifest, call.table):
        problems += contract.breaches(call.manifest.contract, values)
        required = [*call.manifest.contract.demanded, *required]
    if call.action == "update":  # the row has the others already
        required = [name for name in required if name in values]
    problems += contract.missing_fields(required, values)
    problems += contract.unknown_columns(call.table, values, call.table.writable)
    if problems:
        raise InputError(f"nothing was written: {'; '.join(problems)}")


def _matching(call: _Call) -> Condition:
    """In a read, columns given as arguments are filters too."""
    given = {name: value for name, value in call.fields.items() if value is not None}
    where = calls.unwrapped(call.options.get("where") or {}, "where")
    return filters.joined("AND", (filters.where(call.table, each) for each in (where, given)))


def _select(call: _Call, parsed: set[str]) -> dict[str, Any]:
    table, where = call.table, _matching(call)
    if call.action == "find":
        order = filters.order(call.db, table, call.options.get("order") or [])
    else:
        order = filters.newest_first(table)
    limit = _number(call, "limit", 100 if call.action == "find" else 10, MAX_ROWS)
    found = call.db.execute(
        f"SELECT {', '.join(map(quote, table.columns))} FROM {quote(table.name)}"
        f" WHERE {where.sql} ORDER BY {', '.join(order)} LIMIT ? OFFSET ?",
        (*where.values, limit + 1, _number(call, "offset", 0, 2**53)),
    ).fetchall()
    named = (zip(table.columns, row, strict=True) for row in found[:limit])
    rows = [{name: loaded(value, name in parsed) for name, value in row} for row in named]
    more = {"more": len(found) > limit} if call.action == "find" else {}
    return {"rows": rows, "count": len(rows), **more}


def _number(call: _Call, name: str, default: int, highest: int) -> int:
    text = str(call.options.get(name, default)).strip().removesuffix(".0")
    if not (text.isdecimal() and len(text) < 20 and int(text) <= highest):
        raise InputError(f"{name} must be a whole number from 0 to {highest:,}")
    return int(text)
