"""A checkout: its worktrees, its commit and its user.

Most commands need these, and reading a small file is far quicker than asking git.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from auwai.errors import GitError
from auwai.git.folders import around as around
from auwai.git.folders import common_folder as common_folder
from auwai.git.folders import first_line, pointed_at
from auwai.git.folders import own_folder as own_folder


def prefix(root: Path) -> str:
    """What git puts before a path from `root`: nothing, or folders and a final slash."""
    return "".join(f"{name}/" for name in root.relative_to(around(root) or root).parts)


def is_shallow(checkout: Path) -> bool:
    return (common_folder(checkout) / "shallow").exists()


def is_linked_worktree(root: Path, folder: str) -> bool:
    top = around(root)
    return bool(top and common_folder(root / folder) == common_folder(top))


def in_every_worktree(folder: Path) -> list[Path]:
    """The place of `folder` in each worktree that git has on record, the main one first."""
    if not (top := around(folder)):
        return []
    common = common_folder(top)
    links = (pointed_at(file, "") for file in sorted(common.glob("worktrees/*/gitdir")))
    tops = [link.parent for link in (common, *links) if link and link.name == ".git"]
    return [Path(os.path.realpath(each)) / folder.relative_to(top) for each in tops]


def is_sound(git_folder: Path) -> bool:
    """A `.git` file can point anywhere, so check before writing there."""
    return (git_folder / "HEAD").is_file() and (git_folder / "objects").is_dir()


def head(folder: Path) -> str | None:
    """The commit that is checked out; None if there is none, or git will not say."""
    if not (checkout := around(folder)):
        return None
    named = first_line(own_folder(checkout) / "HEAD")
    if named.startswith("ref: refs/"):
        named = first_line(common_folder(checkout) / named.removeprefix("ref: "))
    if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", named):
        return named
    return _ask(folder, "rev-parse", "--verify", "--quiet", "HEAD")  # the ref is packed, or unborn


def author(folder: Path) -> str | None:
    named = os.environ.get("AUWAI_AUTHOR", "").strip() or _ask(folder, "config", "user.email")
    return named and os.fsencode(named).decode(errors="replace")


def _ask(folder: Path, *arguments: str) -> str | None:
    from auwai.git import command

    with suppress(GitError):  # `status` reports a refusal, and it must not stop a recording
        return command.answer(folder, *arguments) or None
    return None
