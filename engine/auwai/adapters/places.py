"""Which file of the repository an agent's path names. Any of its worktrees will do: what was shown
there is credited here only if the text is the same."""

import os
from pathlib import Path

from auwai.git import checkout

_CLAUDES = (".claude", "worktrees")  # known by their place, even after they were removed


class Places:
    def __init__(self, root: Path) -> None:
        self.root = root
        # A worktree may lie inside another, so the deepest comes first.
        self._roots = sorted({root, *checkout.in_every_worktree(root)}, reverse=True)

    def here(self, path: Path) -> Path:
        """The same place in our own worktree; unchanged if it is in none."""
        real = Path(os.path.realpath(path))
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
        real = Path(os.path.realpath(folder))
        return any(real.is_relative_to(root) or root.is_relative_to(real) for root in self._roots)
