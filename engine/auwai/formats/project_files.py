"""Files that `install` writes into a project."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from auwai.errors import InputError
from auwai.formats import disk
from auwai.repo import Repo


@dataclass(frozen=True)
class Change:
    path: str
    action: str  # created, updated, removed, unchanged; or kept, for a file that differs from ours
    before: str
    after: str


def apply(repo: Repo, change: Change) -> None:
    if change.action in ("created", "updated"):
        path = repo.project_file(change.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with disk.replacing(path) as file:
            if path.exists():
                shutil.copymode(path, file.name)  # settings can hold keys
            file.write(change.after.encode())
    elif change.action == "removed":
        repo.project_file(change.path).unlink()
        with suppress(OSError):  # at the first folder that holds anything else
            for folder in Path(change.path).parents[:-1]:
                (repo.root / folder).rmdir()


def read(repo: Repo, name: str) -> str | None:
    try:
        return repo.project_file(name).read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8; save it as UTF-8") from None
