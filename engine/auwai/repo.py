"""Finding the repository, its `config.toml`, and the files that may be touched inside it."""

import os
import re
from collections.abc import Collection, Mapping
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

from auwai.errors import InputError

FOLDER = ".auwai"
SETTINGS = f"{FOLDER}/config.toml"
POLICY = f"{FOLDER}/policy.toml"
SIGNERS = f"{FOLDER}/allowed_signers"
SCOPES = ("source", "test", "docs", "config", "vendor", "generated")

_KEYS: dict[str, dict[str, type]] = {
    "database": {"path": str},
    "index": {"include": list, "exclude": list, "max_file_bytes": int},
    "scopes": dict.fromkeys(SCOPES, list),
    "coverage": {"scopes": list},
    "plan": {"first": list, "last": list},
    "sharing": {"logs": bool, "ref_prefix": str},
}


class Config(NamedTuple):
    database: str = f"{FOLDER}/auwai.sqlite"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_file_bytes: int = 2 * 1024 * 1024
    scope_globs: Mapping[str, tuple[str, ...]] = {}
    counted_scopes: tuple[str, ...] = SCOPES[:4]
    logs: bool = True
    ref_prefix: str = "refs/auwai/"
    plan_first: tuple[str, ...] = ()
    plan_last: tuple[str, ...] = ()


class Repo(NamedTuple):
    root: Path
    config: Config

    @property
    def folder(self) -> Path:
        return self.root / FOLDER

    @property
    def database(self) -> Path:
        """The ledger. The setting may name a place outside the repository; a symlink may not."""
        path = Path(os.path.abspath(self.root / os.path.expanduser(self.config.database)))
        return _confined(self.root, path) if path.is_relative_to(self.root) else path

    def file(self, name: str) -> Path:
        """A file of `.auwai/`, which need not exist."""
        return _confined(self.root, self.folder / name)

    def project_file(self, path: str) -> Path:
        """A file named from the root, which need not exist."""
        return _confined(self.root, self.root / path)


def find_root(start: str | os.PathLike[str]) -> Path:
    """The nearest folder upward with `.auwai/` or `.git`, else `start`."""
    here = Path(os.path.realpath(start))
    if not here.is_dir():
        raise InputError(f"{start} is not a folder; name the repository's folder")
    for folder in (here, *here.parents):
        if os.path.isdir(folder / FOLDER) or os.path.exists(folder / ".git"):
            return folder
    return here


def find_repo(start: str | os.PathLike[str]) -> Repo:
    return repo_at(find_root(start))


def repo_at(root: Path) -> Repo:
    """The repository whose root is known, with its settings as they are now."""
    path = _confined(root, root / SETTINGS)
    return Repo(root, parse_config(path.read_bytes()) if path.exists() else Config())


def parse_config(content: bytes) -> Config:
    try:
        return _config(parse_toml(content))
    except ValueError as error:
        raise InputError(f"{SETTINGS}: {error}") from None


def parse_toml(content: bytes) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(TextIOWrapper(BytesIO(content), "utf-8-sig").read())
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8; save it as UTF-8") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _confined(root: Path, path: Path) -> Path:
    real = Path(os.path.realpath(path))
    name = path.relative_to(root).as_posix()
    if real != path and (not real.is_relative_to(root) or real.is_relative_to(root / ".git")):
        raise InputError(f"{name} leads out of the repository through a symlink; remove the link")
    if os.path.exists(real) and not os.path.isfile(real):
        raise InputError(f"{name} is not a regular file; move it away")
    return real


def _config(document: dict[str, Any]) -> Config:
    for section, table in document.items():
        require_known(section, _KEYS, "section")
        if not isinstance(table, dict):
            raise ValueError(f"{section} must be a section, written [{section}]")
        for key, value in table.items():
            require_known(key, _KEYS[section], f"[{section}] key")
            table[key] = setting(f"[{section}] {key}", value, _KEYS[section][key])
    settings = {**document.get("index", {}), "scope_globs": document.get("scopes", {})}
    settings |= document.get("sharing", {})
    settings |= {f"plan_{key}": value for key, value in document.get("plan", {}).items()}
    if "ref_prefix" in settings:
        if not re.fullmatch(r"refs(/\w[\w-]*)+/?", settings["ref_prefix"], re.ASCII):
            raise ValueError(
                '[sharing] ref_prefix must be like "refs/auwai/" or "refs/heads/auwai/"'
            )
        settings["ref_prefix"] = settings["ref_prefix"].removesuffix("/") + "/"
    if "path" in document.get("database", {}):
        settings["database"] = document["database"]["path"].replace("\\", "/")
    if "scopes" in document.get("coverage", {}):
        settings["counted_scopes"] = document["coverage"]["scopes"]
        for scope in settings["counted_scopes"]:
            require_known(scope, SCOPES, "scope")
    return Config(**settings)


def setting(name: str, value: Any, kind: type) -> Any:
    if kind is list:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError(f'{name} must be a list of strings, such as ["a", "b"]')
        return tuple(items)
    if kind is int and (type(value) is not int or value < 1):
        raise ValueError(f"{name} must be a whole number above 0, without quotes")
    if kind is bool and type(value) is not bool:
        raise ValueError(f"{name} must be true or false, without quotes")
    if kind is str and not (isinstance(value, str) and value and value.isprintable()):
        raise ValueError(f"{name} must be a path in quotes, written with forward slashes")
    return value


def require_known(word: str, known: Collection[str], what: str) -> None:
    if word not in known:
        from difflib import get_close_matches

        close = get_close_matches(word.lower(), known, 1)
        advice = f"did you mean '{close[0]}'?" if close else f"use one of {', '.join(known)}"
        raise ValueError(f"unknown {what} '{word}'; {advice}")
