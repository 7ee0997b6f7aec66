"""The CI job that runs `check`, and a policy to start from."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from auwai.errors import InputError
from auwai.formats.project_files import Change, read
from auwai.git import checkout
from auwai.repo import POLICY, Repo

FILES = {
    "github": ".github/workflows/auwai.yml",
    "gitea": ".gitea/workflows/auwai.yml",
    "gitlab": ".gitlab/auwai.yml",
}
NEXT = {
    "github": "commit these to the default branch, and make the job `auwai` a required check",
    "gitea": "commit these to the default branch, and make the job `auwai` a required check",
    "gitlab": f"commit these, with `include: {FILES['gitlab']}` in your CI configuration",
}
_GITLAB = ".gitlab-ci.yml"
_INCLUDE = f"include: {FILES['gitlab']}\n"
_SOURCE = re.compile(r"(?<=AUWAI_SOURCE: ).*")


def changes(repo: Repo, forge: str, source: str) -> Iterator[Change]:
    """A job that someone has edited is kept, unless only its source differs."""
    if checkout.prefix(repo.root):
        raise InputError("a CI job belongs at the top of the repository; run this there")
    parts = urlsplit(source)
    if parts.password or (parts.username and "http" in parts.scheme):
        raise InputError("--source has a password or token in it, and the job is committed")
    if not re.fullmatch(r"[^-\s$][^\s$]*", source) or not source.isprintable():
        raise InputError(
            "--source must be what pip installs, such as git+https://HOST/auwai.git@COMMIT"
        )
    name, job = FILES[forge], _SOURCE.sub(lambda _: json.dumps(source), _template(f"{forge}.yml"))
    found = read(repo, name)
    if found is None or not _is_ours(found, forge):
        yield _unless_there(repo, name, job, "kept")
    else:
        yield Change(name, "unchanged" if found.split() == job.split() else "updated", found, job)
    if forge == "gitlab":
        yield _unless_there(repo, _GITLAB, _INCLUDE)
    yield _unless_there(repo, POLICY, _template("policy.toml"))


def removals(repo: Repo, forge: str) -> Iterator[Change]:
    """The policy stays: `check` uses it anywhere."""
    name, found = FILES[forge], read(repo, FILES[forge])
    action = "unchanged" if found is None else "removed" if _is_ours(found, forge) else "kept"
    yield Change(name, action, found or "", "")
    if forge == "gitlab" and action == "removed" and read(repo, _GITLAB) == _INCLUDE:
        yield Change(_GITLAB, "removed", _INCLUDE, "")


def _template(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _is_ours(found: str, forge: str) -> bool:
    return _SOURCE.sub("", found).split() == _SOURCE.sub("", _template(f"{forge}.yml")).split()


def _unless_there(repo: Repo, name: str, content: str, action: str = "unchanged") -> Change:
    found = read(repo, name)
    return (
        Change(name, "created", "", content)
        if found is None
        else Change(name, action, found, found)
    )
