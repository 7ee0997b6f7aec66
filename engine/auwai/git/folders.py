"""Where git keeps a checkout's data, found without running git."""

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


def around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if is_checkout(each)), None)


def own_folder(checkout: Path) -> Path:
    """`.git`, or where it points: in a submodule or a linked worktree it is a file."""
    return pointed_at(checkout / ".git", "gitdir:") or checkout / ".git"


def common_folder(checkout: Path) -> Path:
    """The folder that all worktrees of a repository share."""
    own = own_folder(checkout)
    return Path(os.path.realpath(pointed_at(own / "commondir", "") or own))


def pointed_at(file: Path, prefix: str) -> Path | None:
    line = first_line(file)
    if not line or not line.startswith(prefix):
        return None
    return file.parent / line.removeprefix(prefix).strip()


def first_line(file: Path) -> str:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return ""
    with file.open("rb") as opened:
        return os.fsdecode(opened.readline(4096)).replace("\0", "").strip()
