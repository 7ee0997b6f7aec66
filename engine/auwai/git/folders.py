"""Where git keeps a checkout's data. Reading two small files is quicker than asking git."""

import os
from pathlib import Path


def is_checkout(folder: Path) -> bool:
    """Whether `folder` has a `.git` with anything in it, sound or not."""
    try:
        return bool(os.listdir(folder / ".git"))
    except FileNotFoundError:
        return False
    except OSError:
        return os.path.lexists(folder / ".git")


def checkout_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if is_checkout(each)), None)


def own_folder(checkout: Path) -> Path:
    """`.git`, or where it points: in a submodule or a linked worktree it is a file."""
    return _pointed_at(checkout / ".git", "gitdir:") or checkout / ".git"


def common_folder(checkout: Path) -> Path:
    """The folder that all worktrees of a repository share."""
    own = own_folder(checkout)
    return Path(os.path.realpath(_pointed_at(own / "commondir", "") or own))


def _pointed_at(file: Path, prefix: str) -> Path | None:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return None
    with file.open("rb") as opened:
        line = os.fsdecode(opened.readline(4096)).replace("\0", "")
    return file.parent / line.removeprefix(prefix).strip() if line.startswith(prefix) else None
