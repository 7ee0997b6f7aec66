"""What a written report is about: which code, when, and whose reading counts."""

from collections.abc import Sequence

from auwai import __version__
from auwai.errors import AuwaiError
from auwai.formats.fields import now
from auwai.formats.phrases import count
from auwai.git import change, checkout
from auwai.repo import FOLDER
from auwai.reports.edition import Edition
from auwai.reports.markdown_syntax import Lines, code, heading, paragraphs, prose, text
from auwai.subject.base import Subject
from auwai.subject.change import own_output

_MOST_NAMED = 10


def opening(subject: Subject, edition: Edition, kind: str) -> Lines:
    name = subject.work.repo.root.name.encode(errors="replace").decode()
    yield from heading(1, prose(edition.title) if edition.title else f"{kind} {text(name)}")
    if edition.client:
        yield from ("", f"Prepared for {text(edition.client)}")
    yield from heading(2, "Summary")
    yield from paragraphs(edition.summary or "")


def commit(subject: Subject) -> str:
    """A commit alone would mislead if the files differ from it."""
    work = subject.work
    if not (head := checkout.head(work.repo.root)):
        return "none: these are files outside git's history"
    try:
        changed = own_output.without(work, change.changed_files(work.repo.root, head))
    except AuwaiError:
        return f"{code(head)}; git could not say whether any file differs from it"
    edited = sum(not each.name.startswith(f"{FOLDER}/") for each in changed)
    return code(head) + f", with uncommitted changes to {count(edited, 'file')}" * bool(edited)


def facts(subject: Subject, first: dict[str, str], doubts: Sequence[str]) -> Lines:
    rule = subject.readers.in_words()
    rows = first | {
        "Counts": rule and f"only what was {subject.done} {text(rule)}",
        "Verified by signature": _verified(subject),
        "Written": f"on {now()[:10]}, by Auwai {__version__}",
        "In doubt": text("; ".join(doubts)),
    }
    yield ""
    yield from (f"- **{name}:** {value}" for name, value in rows.items() if value)


def _verified(subject: Subject) -> str:
    signatures = subject.work.signatures()
    return ", ".join(map(code, sorted(signatures.verified()))) or "nobody" if signatures else ""


def name_of(author: str) -> str:
    return code(author) if author else "(no name)"


def some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def rest(total: int, shown: int, noun: str, command: str) -> Lines:
    if total > shown:
        yield from ("", f"And {count(total - shown, f'more {noun}')}; {code(command)} lists all.")
