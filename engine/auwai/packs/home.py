"""The home folder: which packs it has, and the few settings that are read from it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from auwai.errors import InputError, TargetError
from auwai.packs.files import MIB, json_object, read_text
from auwai.packs.manifest import NAME, NAME_RULE, Manifest, read_manifest

_USER_KEYS = {
    "name": ("user.name", "name"),
    "timezone": ("user.timezone", "timezone", "cron.timezone"),
}


def default_home() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("AOUO_HOME") or "~/.aouo")))


def shared_user(home: Path) -> dict[str, str]:
    """All that a pack may learn from `config.json`."""
    config = _config(home)
    user: dict[str, str] = {}
    for field, keys in _USER_KEYS.items():
        for value in (_setting(config, key) for key in keys):
            if isinstance(value, str) and value.strip():
                user.setdefault(field, " ".join(value.encode(errors="replace").decode().split()))
    return user


def scan(home: Path) -> Iterator[tuple[Path, Manifest | str]]:
    """Each pack's folder once, with its manifest or with why that cannot be read."""
    seen = set()
    for parent in (home / "packs", *_scan_dirs(home)):
        for folder in sorted(parent.iterdir()) if os.path.isdir(parent) else ():
            real = os.path.realpath(folder)
            if folder.name.startswith((".", "_")) or real in seen:
                continue
            seen.add(real)
            if folder.is_symlink() and not os.path.exists(real):
                yield folder, f"{folder} links to {real}, which is gone; link the pack again"
            elif os.path.lexists(folder / "pack.yml"):
                try:
                    yield folder, read_manifest(folder)
                except (InputError, OSError) as error:
                    yield folder, str(error)


def find_manifest(home: Path, name: str) -> Manifest:
    """The one pack that may use the data kept under `name`."""
    if not NAME.fullmatch(name):
        raise InputError(f"{name[:100]!r} is not a pack's name: {NAME_RULE}")
    # The folder of that name has the first claim, so no other pack can take its data over.
    own = home / "packs" / name
    if (own / "pack.yml").exists() and (manifest := read_manifest(own)).name == name:
        return manifest
    found = dict(scan(home))
    manifests = [each for each in found.values() if isinstance(each, Manifest)]
    claims = [each for each in manifests if each.name == name]
    if len(claims) == 1:
        return claims[0]
    if claims:
        folders = " and ".join(str(each.folder) for each in claims)
        raise InputError(f"{folders} share the name {name!r}; rename or remove all but one")
    for folder, problem in found.items():
        if folder.name == name and isinstance(problem, str):
            raise InputError(problem)
    others = f"use one of {', '.join(each.name for each in manifests)}, or " if manifests else ""
    absent = [repr(str(folder)) for folder in _scan_dirs(home) if not os.path.isdir(folder)]
    why = f" (not found from packs.scan_dirs: {', '.join(absent)})" if absent else ""
    raise TargetError(
        f"no pack is named {name!r} in {home}{why}; {others}run `auwai pack link DIR`"
    )


def add_link(home: Path, manifest: Manifest) -> None:
    target = manifest.folder.resolve()
    link = home / "packs" / manifest.name
    manifests = {folder: each for folder, each in scan(home) if isinstance(each, Manifest)}
    rivals = [folder for folder, each in manifests.items() if each.name == manifest.name]
    for folder in (link, *rivals):
        if folder.exists() and folder.resolve() != target:
            raise InputError(
                f"the name {manifest.name!r} is taken by {folder}; remove that, or rename this pack"
            )
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)  # left dangling by a pack that was moved
        link.symlink_to(target, target_is_directory=True)


def _config(home: Path) -> dict[str, Any]:
    path = home / "config.json"
    return json_object((read_text(path, MIB) or "").rstrip() or "{}", str(path))


def _setting(config: Any, dotted: str) -> object:
    for key in dotted.split("."):
        config = config.get(key) if isinstance(config, dict) else None
    return config


def _scan_dirs(home: Path) -> list[Path]:
    names = _setting(_config(home), "packs.scan_dirs") or []
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{home / 'config.json'}: packs.scan_dirs must be a list of folders")
    return [home / os.path.expanduser(name) for name in names]
