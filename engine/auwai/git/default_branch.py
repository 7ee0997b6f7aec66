"""The branch that changes merge into, when nobody has said."""

import os
from pathlib import Path

from auwai.git import checkout, command, commits

# That of a pull request, in GitHub's or Gitea's CI, GitLab's and Bitbucket's.
_TARGETS = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
)


def of_pull_request() -> str | None:
    """In a CI job for one, the name of its target."""
    return next(filter(None, map(os.environ.get, _TARGETS)), None)


def name(root: Path) -> str | None:
    """The pull request's; else the remote's default branch; with no remote, the main one here."""
    remotes = command.answer(root, "remote").split()
    remote = "origin" if "origin" in remotes or not remotes else remotes[0]
    if branch := of_pull_request():
        return f"{remote}/{branch}"
    named = ("symbolic-ref", "--quiet", "--short", f"refs/remotes/{remote}/HEAD")
    guesses = [f"{remote}/main", f"{remote}/master"] if remotes else ["main", "master"]
    # In a clone of one branch, the remote's HEAD is that branch, whichever it is.
    if "*" in command.answer(root, "config", "--get-all", f"remote.{remote}.fetch"):
        guesses.insert(0, command.answer(root, *named))
    return next((guess for guess in guesses if guess and commits.resolve(root, guess)), None)


def tip(root: Path) -> str | None:
    """Its latest commit; failing that, the one that is checked out."""
    found = name(root) if checkout.around(root) else None
    return (found and commits.resolve(root, found)) or checkout.head(root)
