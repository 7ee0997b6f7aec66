"""The written report: of an audit, or of a change."""

from auwai.formats.own_reports import NOTICE
from auwai.reports.markdown import audit, change
from auwai.reports.markdown_syntax import page
from auwai.subject.base import Subject
from auwai.subject.change.subject import Change


def render(subject: Subject) -> bytes:
    body = change.report(subject) if isinstance(subject, Change) else audit.report(subject)
    return page([NOTICE, *body])
