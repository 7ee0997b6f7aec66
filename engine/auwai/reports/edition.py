"""What a written report says of itself: from `.auwai/report.toml`, unless the caller says it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from auwai.errors import InputError
from auwai.git import commits
from auwai.repo import FOLDER, Repo, parse_toml, require_known, setting

# Not in config.toml, which git tracks: a summary tells of faults that are not yet mended.
NAME = "report.toml"
_TEXTS = ("title", "client", "summary", "fix_summary", "commit")


class Edition(NamedTuple):
    title: str | None = None
    client: str | None = None
    summary: str | None = None
    commit: str | None = None  # the one that was audited
    scope: Sequence[str] | None = None  # files and folders
    comments: bool | None = None  # False keeps only the reasons for closing and reopening
    fix_review: bool = False  # what became of each finding since `commit`
    renumber: bool = False


def settled(repo: Repo, given: Edition, base: str | None) -> Edition:
    """With the settings filled in, and the commit's full id. A change's report has no settings."""
    if base is not None and not given.fix_review:
        if given.commit or given.scope or given.renumber:
            raise InputError("a report with --base has no commit, scope or numbers of its own")
        return given
    if base is not None and given.commit:
        raise InputError("name the audited commit with --commit or --base, not both")
    settings = _settings(repo)
    fix_summary = settings.pop("fix_summary", None)
    if given.fix_review:
        settings |= {"summary": fix_summary} | ({"commit": base} if base else {})
    if isinstance(given.scope, str):
        given = given._replace(scope=[given.scope])
    edition = given._replace(**{k: v for k, v in settings.items() if getattr(given, k) is None})
    if not edition.commit and edition.fix_review:
        raise InputError(f"name the audited commit with --commit, or in {FOLDER}/{NAME}")
    if not edition.commit:
        return edition
    if not (commit := commits.resolve(repo.root, edition.commit)):
        raise InputError(f"the audited commit {edition.commit} is not in this repository; fetch it")
    return edition._replace(commit=commit)


def _settings(repo: Repo) -> dict[str, Any]:
    file = repo.file(NAME)
    try:
        settings = parse_toml(file.read_bytes()) if file.exists() else {}
        for key, value in settings.items():
            require_known(key, (*_TEXTS, "scope", "comments"), "key")
            if key in _TEXTS and not isinstance(value, str):
                raise ValueError(f"{key} must be text in quotes")
            if key in ("scope", "comments"):
                settings[key] = setting(key, value, list if key == "scope" else bool)
    except ValueError as error:
        raise InputError(f"{FOLDER}/{NAME}: {error}") from None
    if "scope" in settings:  # they count from the root, wherever the command runs
        settings["scope"] = [str(repo.root / each.lstrip("/")) for each in settings["scope"]]
    return settings
