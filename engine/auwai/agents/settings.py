"""Editing an agent's settings, in JSON or TOML, so that all else in the file stays."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, MutableMapping
from copy import deepcopy
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from auwai.errors import InputError
from auwai.formats.project_files import Change, read
from auwai.repo import Repo

Settings = MutableMapping[str, Any]
Edit = Callable[[Settings], None]


def member(settings: Settings, key: str, kind: type) -> Any:
    if settings.get(key) is None:
        settings[key] = kind()
    if not isinstance(settings[key], kind):
        raise ValueError(f"{key} must be {'a list' if kind is list else 'a table of names'}")
    return settings[key]


def edited(repo: Repo, name: str, edits: Iterable[Edit]) -> Change:
    found = read(repo, name)
    before, is_toml = found or "", name.endswith(".toml")
    try:
        settings = tomlkit.parse(before) if is_toml else _parse_json(before)
        original = _plain(settings)
        for edit in edits:
            edit(settings)
        if _plain(settings) == original:
            return Change(name, "unchanged", before, before)
        after = tomlkit.dumps(settings) if is_toml else _as_json(settings, before)
        if after.strip() in ("", "{}") and not (repo.root / name).is_symlink():
            return Change(name, "removed", before, "")
        if is_toml and _plain(tomlkit.parse(after)) != _plain(settings):
            raise ValueError("dotted keys cannot be added to; write those tables as [sections]")
        after.encode()
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise InputError(f"{name}: {error}; nothing was changed") from None
    if "\r\n" in before:
        after = re.sub(r"\r?\n", "\r\n", after)
    return Change(name, "created" if found is None else "updated", before, after)


def _plain(settings: Settings) -> Settings:
    return settings.unwrap() if isinstance(settings, tomlkit.TOMLDocument) else deepcopy(settings)


def _parse_json(text: str) -> Settings:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise ValueError(f"the key {key} appears twice; keep one")
        return dict(pairs)

    try:
        settings = json.loads(text, object_pairs_hook=unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 10, 0) : error.pos + 10].strip()
        raise ValueError(
            f"line {error.lineno}, near {near!a}, is not plain JSON ({error.msg}); "
            "comments and trailing commas are not allowed"
        ) from None
    if not isinstance(settings, dict):
        raise ValueError("it must hold a JSON object")
    return settings


def _as_json(settings: Settings, like: str) -> str:
    indent = re.search(r'\n([ \t]+)"', like)
    return json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
