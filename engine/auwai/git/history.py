"""Following a file through a branch's history."""

import os
from pathlib import Path

from auwai.git import command

_MOST_RENAMES = 20
# A path that the branch never had would otherwise cost a walk through all of a long history.
_MOST_COMMITS = 5000


def renamed_to(root: Path, commit: str, path: str) -> str | None:
    """The name that a file has in `commit`, if git sees it renamed on the way there."""
    older = command.run(root, "rev-list", "--first-parent", f"--skip={_MOST_COMMITS}", "-1", commit)
    since = [f"^{each}" for each in older.decode().split()]
    name = path
    for _ in range(_MOST_RENAMES):
        log = ("--literal-pathspecs", "rev-list", "--first-parent", "-1", commit, *since)
        if not (last := command.run(root, *log, "--", name).decode().strip()):
            return None if name == path else name
        options = ("-r", "-z", "--relative", "--name-status", "-M", "--diff-filter=DR")
        done = command.attempt(root, "diff-tree", *options, f"{last}^", last)
        fields = iter(os.fsdecode(done.stdout).split("\0")[:-1])
        fates = {next(fields): None if status == "D" else next(fields) for status in fields}
        if name not in fates:  # it was only edited, or added
            return None if name == path else name
        if (later := fates[name]) is None:
            return None
        name, since = later, [f"^{last}"]
    return None
