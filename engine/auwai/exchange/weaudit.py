"""Reading the files of weAudit, the VS Code extension. Its lines count from 0."""

import posixpath
from functools import partial
from pathlib import PurePosixPath

from auwai.exchange.json_values import child, each, name, number, text
from auwai.exchange.marks import Marks, Remark, Reviewed, Spot, gist, key_of, topic_of
from auwai.formats.fields import Fields

KEYS = ("auditedFiles", "partiallyAuditedFiles", "treeEntries", "resolvedEntries")
TAG = "weaudit"
_PROMPTS = ("Short term,", "Long term,")  # with which weAudit fills each new recommendation


def parse(document: Fields, workspace: str, owner: str) -> Marks:
    """Paths count from the folder `workspace`. `owner` stands in for a missing author."""

    def reviewed(fields: Fields, *, whole: bool) -> Reviewed | None:
        if whole and fields.get("path") in ("", "."):  # the root folder
            return None
        span = None if whole else _span(fields)
        return Reviewed(_path(fields, workspace), span, name(fields, "author") or owner)

    remark = partial(_remark, workspace=workspace, owner=owner)
    regions = filter(None, each(document, "partiallyAuditedFiles", partial(reviewed, whole=False)))
    audited = list(filter(None, each(document, "auditedFiles", partial(reviewed, whole=True))))
    # A folder is listed beside its files once all are audited. One added later was not read.
    folders = {str(folder) for mark in audited for folder in PurePosixPath(mark.path).parents}
    return Marks(
        name(document, "gitSha"),
        [
            *each(document, "treeEntries", partial(remark, status="open")),
            *each(document, "resolvedEntries", partial(remark, status="fixed")),
        ],
        [*regions, *(mark for mark in audited if mark.path not in folders)],
        commit_is_hint=True,
    )


def _path(fields: Fields, workspace: str) -> str:
    path = name(fields, "path").replace("\\", "/")
    if not path:
        raise ValueError("path is missing")
    return posixpath.normpath(posixpath.join(workspace, path))


def _span(fields: Fields) -> tuple[int, int]:
    first, last = number(fields, "startLine"), number(fields, "endLine")
    if first is None or last is None or last < first:
        raise ValueError("startLine and endLine must be given, from low to high")
    return first + 1, last + 1


def _spot(location: Fields, *, workspace: str) -> Spot:
    note = ": ".join(filter(None, [text(location, "label"), text(location, "description")]))
    first, last = ((number(location, key) or 0) + 1 for key in ("startLine", "endLine"))
    return Spot(_path(location, workspace), first, last, note)


def _remark(entry: Fields, *, workspace: str, owner: str, status: str) -> Remark:
    spots = list(each(entry, "locations", partial(_spot, workspace=workspace))) or [Spot("")]
    details, author = child(entry, "details"), name(entry, "author") or owner
    label = text(entry, "label") or text(details, "title")
    paragraphs = [text(details, "description")]
    for key in ("exploit", "difficulty"):
        if value := text(details, key):
            paragraphs.append(f"{key.title()}: {value}")
    advice = text(details, "recommendation").split("\n")
    if all(gist(line) in (*_PROMPTS, "") for line in advice):
        advice = []
    tags = [TAG, "note" if number(entry, "entryType") == 1 else "", text(details, "type")]
    return Remark(
        id=key_of("weaudit", gist(author), gist(label), spots[0].path, spots[0].line)[:12],
        topic=topic_of(author, "", label),
        spots=spots,
        session=author,
        title=label,
        text="\n".join(filter(None, paragraphs)),
        recommendation="\n".join(advice),
        severity=text(details, "severity").lower(),
        tags=[tag for tag in tags if tag],
        status=status,
    )
