"""What a write must satisfy: the table's columns, and the pack's `persist_contract`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from auwai.errors import InputError
from auwai.packs.files import json_object
from auwai.packs.manifest import Contract, Manifest
from auwai.packs.sqltext import fold
from auwai.packs.tables import Table


def holds_practice(manifest: Manifest, table: Table) -> bool:
    """Whether the contract binds every write to this table.

    Some packs list first a table that could never meet their contract, and `save` to it.
    """
    first = fold(table.name) == fold(manifest.owned_tables[0])
    typed = "skill_type" in table.columns
    complete = all(field in table.columns for field in manifest.contract.demanded)
    return (typed or complete) if first else (typed and complete)


def listed(names: Iterable[str]) -> str:
    """Names that a caller sent: quoted, so that stray spaces show."""
    return ", ".join(repr(name[:100]) for name in names)


def unknown_columns(table: Table, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
    known = list(known)
    if unknown := [name for name in names if name not in known]:
        verb = "is not a column" if len(unknown) == 1 else "are not columns"
        yield f"{listed(unknown)} {verb} of {table.name} (use {', '.join(known)})"


def missing_fields(required: Iterable[str], values: Mapping[str, Any]) -> Iterator[str]:
    required = list(dict.fromkeys(required))
    if missing := [field for field in required if values.get(field) is None]:
        yield f"missing or null: {', '.join(missing)} (required are {', '.join(required)})"


def breaches(contract: Contract, values: Mapping[str, Any]) -> Iterator[str]:
    """The rules about the values that are present."""
    skill_type, prefix = values.get("skill_type"), contract.skill_type_prefix
    has_prefix = isinstance(skill_type, str) and skill_type.startswith(prefix)
    if skill_type is not None and not has_prefix:
        start = f" that starts with {prefix!r}" if prefix else ""
        yield f"skill_type must be a string{start}, not {skill_type!r:.100}"
    scores = values.get("subcap_scores")
    if not contract.subcap_keys or scores in (None, ""):
        return
    allowed = f"(use {', '.join(contract.subcap_keys)})"
    if isinstance(scores, str):
        try:
            scores = json_object(scores, "subcap_scores")
        except InputError as error:
            yield f"{error} {allowed}"
            return
    if not isinstance(scores, dict):
        yield f"subcap_scores must be an object of scores by key {allowed}"
    elif undeclared := [key for key in scores if key not in contract.subcap_keys]:
        yield f"subcap_scores has undeclared keys: {listed(undeclared)} {allowed}"
