"""A skill's own memory: one isolated database per pack.

Whatever is refused raises an `AuwaiError`, and has changed nothing.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auwai.errors import AuwaiError
from auwai.packs import describe, evolution, memory, persist, validation
from auwai.packs.evolution import Rebuilt
from auwai.packs.home import add_link, default_home, find_manifest, scan, shared_user
from auwai.packs.manifest import Manifest, read_manifest

__all__ = ["Pack", "PackInfo", "Rebuilt", "installed", "link", "validate"]


@dataclass(frozen=True)
class PackInfo:
    name: str
    path: Path
    version: str = ""
    display_name: str = ""
    tables: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None


class Pack:
    """A caller bound to one pack.

    It keeps nothing open, so it may be shared between threads, and each call sees the pack's
    files as they are then.
    """

    def __init__(self, name: str, *, session: str | None = None) -> None:
        self._home = default_home()
        self._name = find_manifest(self._home, name).name
        self._session = session

    def persist(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """One call of the `persist` tool, in one transaction."""
        return persist.persist(self._home, self._manifest(), arguments, self._session)

    def memory(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """One call of the `memory` tool."""
        return memory.memory(self._home, self._manifest(), arguments)

    def user(self) -> dict[str, str]:
        """The user's `name` and `timezone`, where they are set."""
        return shared_user(self._home)

    def prompt(self, *, max_bytes: int | None = None) -> str:
        """The shared user data and the state files, as Markdown for a system prompt. For a file
        that would take it past `max_bytes`, it says how to get that instead."""
        return describe.prompt(self._home, self._manifest(), max_bytes)

    def tools(self) -> list[dict[str, Any]]:
        """The `name`, `description` and `inputSchema` of both tools, for a model."""
        return describe.tools(self._home, self._manifest())

    def rebuild(self) -> Rebuilt:
        """Back the database up, then make it match the schema exactly."""
        return evolution.rebuild(self._home, self._manifest())

    def _manifest(self) -> Manifest:
        return find_manifest(self._home, self._name)


def validate(folder: str | os.PathLike[str]) -> PackInfo:
    """Check the pack in `folder`; nothing is written."""
    manifest = read_manifest(Path(folder))
    return _info(manifest, validation.check(manifest))


def link(folder: str | os.PathLike[str]) -> PackInfo:
    """Check the pack in `folder`, add it to the home folder, and apply its schema."""
    home, manifest = default_home(), read_manifest(Path(folder))
    warnings = validation.check(manifest)
    add_link(home, manifest)
    try:
        with evolution.open_current(home, manifest):
            for target in memory.FILES:
                memory.read(home, manifest, target)
    except AuwaiError as error:
        # Data from an earlier version may need a rebuild, and that needs the link.
        warnings += (str(error),)
    return _info(manifest, warnings)


def installed() -> list[PackInfo]:
    """The packs of the home folder. One that cannot be called by its name has an `error`."""
    home = default_home()
    return [
        _info(found, error=_rivalry(home, found))
        if isinstance(found, Manifest)
        else PackInfo(folder.name, folder, error=found)
        for folder, found in scan(home)
    ]


def _rivalry(home: Path, manifest: Manifest) -> str | None:
    try:
        winner = find_manifest(home, manifest.name).folder
    except AuwaiError as error:
        return str(error)
    if winner.samefile(manifest.folder):
        return None
    return f"{manifest.folder} is not used: {winner} has the name {manifest.name!r}"


def _info(manifest: Manifest, warnings: tuple[str, ...] = (), error: str | None = None) -> PackInfo:
    about = manifest.version, manifest.display_name, manifest.owned_tables
    return PackInfo(manifest.name, manifest.folder.resolve(), *about, warnings, error)
