"""Telling git what to keep of `.auwai/`, on every branch."""

import os
import re
from contextlib import suppress
from pathlib import Path

from auwai.errors import GitError
from auwai.formats import disk
from auwai.git import checkout
from auwai.repo import FOLDER, Repo

_KEPT = ("config.toml", "policy.toml", "allowed_signers")
# These are ignored themselves: git overwrites an ignored file, where an untracked one stops it.
_DOTFILES = {
    ".gitignore": "*\n" + "".join(f"!{name}\n" for name in _KEPT),
    ".gitattributes": "findings.jsonl merge=union\n",
}
_OLD_IGNORES = (
    b"*\n!.gitignore\n!.gitattributes\n!config.toml\n!findings.jsonl\n",
    b"*\n!config.toml\n!findings.jsonl\n",
    b"*\n!config.toml\n!policy.toml\n!allowed_signers\n!findings.jsonl\n",
)


def prepare(repo: Repo, create: bool = True) -> None:
    """Make `.auwai/` if `create`, and its dotfiles."""
    if create:
        repo.file(".gitignore").parent.mkdir(exist_ok=True)
    for name, content in _DOTFILES.items():
        if not os.path.lexists(repo.folder / name):
            _write_new(repo.file(name), content)
    if not repo.database.exists():  # or else its migration does this
        upgrade(repo)
    if top := checkout.around(repo.root):
        with suppress(OSError):  # git's folder may be read-only
            _tell_git(repo, top)


def _write_new(path: Path, content: str) -> None:
    try:
        path.write_text(content, newline="\n")
    except BaseException:
        path.unlink(missing_ok=True)  # an empty one would never be written again
        raise


def upgrade(repo: Repo) -> None:
    """Replace the `.gitignore` of an earlier version, unless it was committed."""
    from auwai.git import command

    path = repo.file(".gitignore")
    with suppress(GitError, OSError):
        if path.read_bytes() in _OLD_IGNORES and not (
            checkout.around(repo.root) and command.run(repo.folder, "ls-files", ".gitignore")
        ):
            disk.replace(path, _DOTFILES[".gitignore"].encode())


def _tell_git(repo: Repo, top: Path) -> None:
    """The same rules, in git's own folder: a clean, or leaving a branch, can take the dotfiles."""

    def pattern(path: Path) -> str:
        return re.sub(r"[][*?\\ ]", r"\\\g<0>", f"/{path.relative_to(top).as_posix()}")

    folder = pattern(repo.root / FOLDER)
    rules = [f"{folder}/*", *(f"!{folder}/{name}" for name in _KEPT)]
    if repo.database.is_relative_to(top) and not repo.database.is_relative_to(repo.folder):
        endings = ("", "-wal", "-shm", ".v*.backup", ".damaged-*")
        rules += (pattern(repo.database) + end for end in endings)
    common = checkout.common_folder(top)
    if checkout.is_sound(common):
        # The last line that matches wins, and an earlier release let the findings through.
        _add_lines(common / "info" / "exclude", [*rules, f"{folder}/findings.jsonl"])
        union = f"{folder}/findings.jsonl merge=union".replace("\\ ", "?")
        _add_lines(common / "info" / "attributes", [union])


def _add_lines(file: Path, lines: list[str]) -> None:
    present = os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else []
    missing = [line for line in lines if line not in present and "\n" not in line]
    if missing and Path(os.path.realpath(file)) == file:
        file.parent.mkdir(exist_ok=True)
        with disk.open_regular(file, "ab") as opened:
            opened.write(os.fsencode("\n".join(["", "# auwai", *missing, ""])))
