"""Which commits to check, when nobody has said."""

import os
from contextlib import suppress
from pathlib import Path

import orjson

from auwai.errors import InputError
from auwai.git import default_branch


def base(root: Path) -> str:
    if found := default_branch.name(root):
        return found
    raise InputError("name the branch that this one will merge into, as in `--base origin/main`")


def head() -> str:
    """A job that runs from the base has the base checked out, where there is nothing to check."""
    with suppress(OSError, ValueError):
        match orjson.loads(Path(os.environ.get("GITHUB_EVENT_PATH", "")).read_bytes()):
            case {"pull_request": {"head": {"sha": str(commit)}}}:
                return commit
    return "HEAD"
