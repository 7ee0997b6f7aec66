"""The written report: of an audit, or of a change."""

from auwai.formats.own_reports import NOTICE
from auwai.reports.markdown import audit, change
from auwai.reports.markdown_syntax import page
from auwai.reports.subject import Subject


def render(subject: Subject) -> bytes:
    body = change.report(subject, subject.change) if subject.change else audit.report(subject)
    return page([NOTICE, *body])
