"""Which file of the repository an agent's path names. Any of its worktrees will do: what was shown
there is credited here only if the text is the same."""

import os
from pathlib import Path

from auwai.git import checkout

_CLAUDES = (".claude", "worktrees")  # known by their place, even after they were removed
_DEEPEST = 100  # folders; resolving a path takes time that grows with the square of this


def resolved(path: Path) -> Path:
    """Without symlinks. A path that no file can have leads to no repository."""
    if "\0" in str(path) or len(path.parts) > _DEEPEST:
        return Path(os.devnull)
    return Path(os.path.realpath(path))


class Places:
    def __init__(self, root: Path) -> None:
        self.root = root
        # A worktree may lie inside another, so the deepest comes first.
        self._roots = sorted({root, *checkout.in_every_worktree(root)}, reverse=True)

    def here(self, path: Path) -> Path:
        """The same place in our own worktree; unchanged if it is in none."""
        real = resolved(path)
        for root in self._roots:
            if real.is_relative_to(root):
                parts = real.relative_to(root).parts
                return self.root.joinpath(*(parts[3:] if parts[:2] == _CLAUDES else parts))
        return real

    def name(self, path: Path) -> str | None:
        """The file's name in the repository, if it really lies there."""
        here = self.here(path)
        return here.relative_to(self.root).as_posix() if here.is_relative_to(self.root) else None

    def is_near(self, folder: Path) -> bool:
        """Whether the folder is in a worktree, or holds one."""
        real = resolved(folder)
        return any(real.is_relative_to(root) or root.is_relative_to(real) for root in self._roots)
