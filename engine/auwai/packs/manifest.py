"""`pack.yml`. Keys that belong to other programs are ignored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from auwai.errors import InputError
from auwai.packs.files import KIB, inside, read_text

NAME = re.compile(r"[a-z][a-z0-9_-]{0,99}")
NAME_RULE = "up to 100 of a-z, 0-9, - and _, starting with a letter"
_VERSION = re.compile(r"v?([0-9]{1,9})([.+-][\w.+-]*)?")
_KEYS = {
    "": ("name", "version", "display_name", "schema", "persist_contract"),
    "schema": ("file", "owned_tables", "extends_columns"),
    "persist_contract": ("skill_type_prefix", "required_fields", "optional_fields", "subcap_keys"),
}


@dataclass(frozen=True)
class Contract:
    skill_type_prefix: str
    required_fields: tuple[str, ...]
    optional_fields: tuple[str, ...]
    subcap_keys: tuple[str, ...]

    @property
    def demanded(self) -> tuple[str, ...]:
        """The fields that every practice record must have."""
        implied = ("skill_type",) if self.skill_type_prefix else ()
        return tuple(dict.fromkeys(implied + self.required_fields))


@dataclass(frozen=True)
class Manifest:
    folder: Path
    name: str
    version: str
    major: int
    display_name: str
    schema_file: str
    owned_tables: tuple[str, ...]
    extends_columns: tuple[tuple[str, str, str], ...]  # table, column, type
    contract: Contract
    ignored_keys: tuple[tuple[str, str], ...]  # section, key


class _Loader(yaml.SafeLoader):
    """Reads scalars as text, so that `version: 1.10` and `name: no` stay as they were typed."""

    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def read_manifest(folder: Path) -> Manifest:
    path = folder / "pack.yml"
    text = read_text(inside(folder, "pack.yml"), 256 * KIB)
    if text is None:
        raise InputError(f"{path} does not exist; name the folder that holds a pack.yml")
    # Pasted from a web page, these would move a key out of its section without any error.
    if pasted := re.search(r"^[ \w-]*:?\xa0", text, re.MULTILINE):
        number = text.count("\n", 0, pasted.start()) + 1
        raise InputError(f"{path}:{number}: a no-break space; type a plain space instead")
    try:
        return _manifest(folder, _mapping(yaml.load(text, _Loader), "the file"))
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except (LookupError, AttributeError):  # what PyYAML raises for `!!bool maybe` and the like
        raise InputError(f"{path}: a value does not fit its !! tag; remove the tag") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None


def misspellings(manifest: Manifest) -> list[str]:
    """A mistyped or misplaced key is ignored, which would switch its rule off unnoticed."""
    from difflib import get_close_matches

    found = []
    for section, key in manifest.ignored_keys:
        advice = [f"indent it under {to}" for to, keys in _KEYS.items() if to and key in keys]
        close = get_close_matches(key.lower(), _KEYS[section], 1, 0.8)
        advice += [f"did you mean {each!r}?" for each in close]
        found += [f"pack.yml: {key!r} is ignored; {first}" for first in advice[:1]]
    return found


def _manifest(folder: Path, top: Mapping[str, Any]) -> Manifest:
    schema = _mapping(top.get("schema"), "schema")
    contract = _mapping(top.get("persist_contract"), "persist_contract")
    name = _text(top.get("name"), "name")
    if not name:
        raise ValueError("name is missing; add a line such as `name: coach`")
    if not NAME.fullmatch(name):
        raise ValueError(f"name must be {NAME_RULE}")
    if name == "state":
        raise ValueError("the name state is reserved: aouo keeps its sessions in state.db")
    version = _text(top.get("version"), "version") or "0.0.0"
    if not (numbered := _VERSION.fullmatch(version)):
        raise ValueError("version must look like 1.0.0")
    sections = {"": top, "schema": schema, "persist_contract": contract}
    ignored = ((at, key) for at, keys in sections.items() for key in keys if key not in _KEYS[at])
    return Manifest(
        folder=folder,
        name=name,
        version=version,
        major=int(numbered[1]),
        display_name=_text(top.get("display_name"), "display_name") or name,
        schema_file=_text(schema.get("file"), "schema.file") or "schema.sql",
        owned_tables=_names(schema, "owned_tables"),
        extends_columns=tuple(
            (table, column, _text(kind, f"extends_columns.{table}.{column}"))
            for table, columns in _mapping(schema.get("extends_columns"), "extends_columns").items()
            for column, kind in _mapping(columns, f"extends_columns.{table}").items()
        ),
        contract=Contract(
            _text(contract.get("skill_type_prefix"), "skill_type_prefix"),
            _names(contract, "required_fields"),
            _names(contract, "optional_fields"),
            _names(contract, "subcap_keys"),
        ),
        ignored_keys=tuple(ignored),
    )


def _mapping(value: object, what: str) -> Mapping[str, Any]:
    if not value:
        return {}
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be made of `key: value` lines")
    return {_text(str(key), f"a key of {what}"): each for key, each in value.items()}


def _text(value: object, what: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        raise ValueError(f"{what} must be text")
    return value.strip()


def _names(section: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = section.get(key) or []
    if not isinstance(value, list):
        raise ValueError(f"{key} must be a list, such as [a, b]")
    return tuple(dict.fromkeys(filter(None, (_text(each, f"each of {key}") for each in value))))
