"""What a model is told: the two tools of a pack, and the pack's part of a system prompt."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any

from auwai.packs import memory, persist
from auwai.packs.contract import holds_practice
from auwai.packs.evolution import open_current, owned_tables
from auwai.packs.filters import OPERATORS
from auwai.packs.home import shared_user
from auwai.packs.manifest import Manifest
from auwai.packs.tables import Table, unique_keys

DESCRIPTION_BYTES = 2000  # Claude Code cuts a tool's description, and instructions, at 2 KB
_NAME_LENGTH = 200
_ACTIONS = f"""Actions:
- practice: save a practice record. recent_practice: the latest ones, of a skill_type if given.
- save: add a row to `table`; with `upsert`, change the row that has that unique key instead.
- update: set `data` in the rows that match `where`.
- recent: the latest rows. find: rows by `where` and `order`. summary: count rows.
Put column values in `data`. Dates are ISO 8601 text. In `where`, give each column a value, or
tests such as {{"gte": 3}} ({", ".join(OPERATORS)}); a list of such objects matches any of them."""


def prompt(home: Path, manifest: Manifest, max_bytes: int | None = None) -> str:
    opening = [f"# {manifest.display_name}"]
    if user := shared_user(home):
        opening.append("\n".join(f"User's {field}: {value}" for field, value in user.items()))
    notes = {target: memory.read(home, manifest, target).strip() for target in memory.FILES}

    def joined() -> str:
        files = (f"## {memory.FILES[target]}\n\n{text}" for target, text in notes.items() if text)
        return "\n\n".join([*opening, *files]) + "\n"

    # Whole or not at all: a model that took a part for the whole would replace the file with it.
    for target in sorted(filter(notes.get, notes), key=lambda each: -len(notes[each])):
        if max_bytes and len(joined().encode()) > max_bytes:
            notes[target] = f"Before you start, call `memory` with action read, target {target}."
    if max_bytes and len(joined().encode()) > max_bytes:
        opening = [shorten(each, _NAME_LENGTH) for each in opening]
    return joined()


def tools(home: Path, manifest: Manifest) -> list[dict[str, Any]]:
    with open_current(home, manifest) as (db, _):
        owned = owned_tables(db, manifest)
        lines = [_table(name, table, unique_keys(db, table)) for name, table in owned.items()]
    name = shorten(manifest.display_name, _NAME_LENGTH)
    about = f"Save and read the records of {name}.\n{_ACTIONS}\n"
    heading = "Tables:" if lines else "This pack has no tables."
    tables = "\n".join([heading, *lines, *_contract(manifest, owned)])
    names: dict[str, Any] = {"enum": list(owned)} if owned else {}
    if len((about + tables).encode()) > DESCRIPTION_BYTES:
        names["description"], tables = tables, "The argument `table` describes the tables."
    one_or_many = [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]
    persist_arguments = {
        "action": {"type": "string", "enum": list(persist.ACTIONS)},
        "table": {"type": "string", **names},
        "data": {"type": "object", "description": "Values by column."},
        "where": {"anyOf": [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]},
        "upsert": {"anyOf": one_or_many, "description": "The columns of a unique key."},
        "order": {"anyOf": one_or_many, "description": "Columns; a leading - means descending."},
        "limit": {"type": "integer", "minimum": 0, "maximum": persist.MAX_ROWS},
        "offset": {"type": "integer", "minimum": 0},
    }
    memory_arguments = {
        "action": {"type": "string", "enum": list(memory.ACTIONS)},
        "target": {"type": "string", "enum": list(memory.FILES)},
        "content": {"type": "string", "description": "Markdown, for append and replace."},
    }
    notes = (
        "Read or change the notes that open each session. Target `user` is for lasting facts about"
        f" the user, `memory` for where the work stands. Each holds {memory.MAX_BYTES:,} bytes."
    )
    return [
        _tool("persist", about + tables, persist_arguments),
        _tool("memory", notes, memory_arguments, "target"),
    ]


def _tool(name: str, about: str, arguments: Mapping[str, Any], *required: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": arguments, "required": ["action", *required]}
    return {"name": name, "description": about, "inputSchema": schema}


def _table(name: str, table: Table, keys: list[dict[str, str]]) -> str:
    columns = ", ".join(
        f"{column.name} {column.type}".strip() + " required" * (column.name in table.required)
        for column in table.columns.values()
    )
    unique = "".join(f"; unique: {' + '.join(key)}" for key in keys if list(key) != [table.serial])
    return f"- {name}({columns}){unique}"


def _contract(manifest: Manifest, owned: Mapping[str, Table]) -> Iterator[str]:
    contract = manifest.contract
    if names := [name for name, table in owned.items() if holds_practice(manifest, table)]:
        yield f"Practice records are kept in {', '.join(names)}."
    rules = {
        "skill_type starts with": contract.skill_type_prefix,
        "required": ", ".join(contract.demanded),
        "optional": ", ".join(contract.optional_fields),
        "keys of subcap_scores": ", ".join(contract.subcap_keys),
    }
    yield from (f"- {rule}: {value}" for rule, value in rules.items() if value)
