"""Checking a pack's folder, without touching its data."""

from collections.abc import Iterator, Mapping

from auwai.packs import memory, sandbox
from auwai.packs.evolution import apply, owned_tables
from auwai.packs.manifest import Manifest, misspellings
from auwai.packs.schema import Blueprint, blamed_on, draft, read_source
from auwai.packs.sqltext import fold, quote
from auwai.packs.tables import Table


def check(manifest: Manifest) -> tuple[str, ...]:
    """The pack's warnings. Raises if it could not be used."""
    source = read_source(manifest)
    blueprint = draft(source)
    with sandbox.connect(None) as db, sandbox.transaction(db, write=True):
        apply(db, source, blueprint, None)
        owned = owned_tables(db, manifest)
        # SQLite looks into a trigger only when it compiles a statement that would fire it.
        for table in owned.values():
            name = quote(table.name)
            every = ", ".join(f"{quote(column)} = NULL" for column in table.writable)
            with blamed_on(f"{manifest.folder / manifest.schema_file}: writing to {table.name}"):
                sandbox.run(db, f"EXPLAIN INSERT INTO {name} DEFAULT VALUES")
                sandbox.run(db, f"EXPLAIN UPDATE {name} SET {every}")
    for target in memory.FILES:
        memory.template(manifest, target)
    return (*misspellings(manifest), *_warnings(manifest, blueprint, owned))


def _warnings(
    manifest: Manifest, blueprint: Blueprint, owned: Mapping[str, Table]
) -> Iterator[str]:
    for name, table in blueprint.tables.items():
        if table.virtual:
            continue
        if name not in map(fold, owned):
            yield f"{table.name} is not in owned_tables, so persist cannot reach it"
        if "created_at" not in table.columns or table.columns["created_at"].default is None:
            yield (
                f"{table.name} has no created_at with a default;"
                " declare `created_at TEXT DEFAULT (datetime('now'))`"
            )
    for name in dict.fromkeys(table for table, _, _ in manifest.extends_columns):
        if fold(name) not in blueprint.tables:
            yield f"extends_columns names {name}, which {manifest.schema_file} does not create"
    for first in list(owned.values())[:1]:
        if absent := [field for field in manifest.contract.demanded if field not in first.columns]:
            yield (
                f"persist_contract requires {', '.join(absent)}, which the first owned table,"
                f" {first.name}, does not have; `practice` cannot write to it"
            )
