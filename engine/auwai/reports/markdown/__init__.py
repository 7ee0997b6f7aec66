"""The written report: of an audit, of its fixes, or of a change."""

from auwai.formats.own_reports import NOTICE
from auwai.reports.edition import Edition
from auwai.reports.markdown import audit, change, fix_review
from auwai.reports.markdown_syntax import page
from auwai.subject.base import Subject
from auwai.subject.change.subject import Change


def render(subject: Subject, edition: Edition) -> bytes:
    edition = edition._replace(summary=subject.blanked.hide(edition.summary))
    if not isinstance(subject, Change):
        return page([NOTICE, *audit.report(subject, edition)])
    kind = fix_review if edition.fix_review else change
    return page([NOTICE, *kind.report(subject, edition)])
