"""Making a report in any format."""

from importlib import import_module

from auwai.errors import InputError
from auwai.reports.edition import Edition, settled
from auwai.subject.base import Subject
from auwai.subject.change import own_output
from auwai.subject.tree.subject import Tree
from auwai.workspace import Workspace

_WRITTEN = ("markdown", "printable")


def edition_for(
    work: Workspace, format: str, given: Edition | None, base: str | None, comments: bool | None
) -> Edition:
    given = given or Edition()
    given = given if comments is None else given._replace(comments=comments)
    if format in _WRITTEN:
        return settled(work.repo, given, base)
    if given._replace(comments=None) != Edition() or (format, given.comments) == ("html", False):
        raise InputError(
            "a title, a fix review, leaving comments out and the like are for the written report; "
            f"use the format {' or '.join(_WRITTEN)}"
        )
    return given


def render(subject: Subject, format: str, edition: Edition, *, remember: bool) -> bytes:
    is_numbered = format in _WRITTEN and (edition.fix_review or isinstance(subject, Tree))
    if is_numbered and remember:
        from auwai.reports import numbering

        numbering.keep(subject.work, afresh=edition.renumber)
    with subject.viewing():
        asked: dict[str, object] = {"edition": edition} if format in _WRITTEN else {}
        asked |= {"comments": bool(edition.comments)} if format == "sarif" else {}
        content: bytes = import_module(f"auwai.reports.{format}").render(subject, **asked)
    if remember:
        own_output.remember(subject.work, content)
    return content
