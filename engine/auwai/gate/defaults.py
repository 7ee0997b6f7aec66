"""Which commits to check, when nobody has said."""

import os
from contextlib import suppress
from pathlib import Path

import orjson

from auwai.errors import InputError
from auwai.git import command, commits

# The branch that a pull request goes into, in GitHub's or Gitea's CI, GitLab's and Bitbucket's.
_TARGETS = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
)


def base(root: Path) -> str:
    """The pull request's; else the remote's default branch; with no remote, the main one here."""
    remotes = command.answer(root, "remote").split()
    remote = "origin" if "origin" in remotes or not remotes else remotes[0]
    if branch := next(filter(None, map(os.environ.get, _TARGETS)), None):
        return f"{remote}/{branch}"
    named = ("symbolic-ref", "--quiet", "--short", f"refs/remotes/{remote}/HEAD")
    guesses = [f"{remote}/main", f"{remote}/master"] if remotes else ["main", "master"]
    # In a clone of one branch, the remote's HEAD is that branch, whichever it is.
    if "*" in command.answer(root, "config", "--get-all", f"remote.{remote}.fetch"):
        guesses.insert(0, command.answer(root, *named))
    for guess in filter(None, guesses):
        if commits.resolve(root, guess):
            return guess
    raise InputError("name the branch that this one will merge into, as in `--base origin/main`")


def head() -> str:
    """A job that runs from the base has the base checked out, where there is nothing to check."""
    with suppress(OSError, ValueError):
        match orjson.loads(Path(os.environ.get("GITHUB_EVENT_PATH", "")).read_bytes()):
            case {"pull_request": {"head": {"sha": str(commit)}}}:
                return commit
    return "HEAD"
