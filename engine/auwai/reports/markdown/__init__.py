"""The written report: of an audit, or of a change."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auwai.reports.subject import Subject


def render(subject: "Subject") -> bytes:
    # Imported late: every `record` loads `syntax`, and must not pay for the rest.
    from auwai.formats.own_reports import NOTICE
    from auwai.reports.markdown import audit, change, syntax

    body = change.report(subject, subject.change) if subject.change else audit.report(subject)
    return syntax.page([NOTICE, *body])
