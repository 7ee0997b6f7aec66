"""The words of a review: what was read, the verdict, and what is new about each finding."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from auwai.forge.base import Draft, Post
from auwai.forge.threads import Tag, Threads, key, tagged
from auwai.formats import revisions
from auwai.formats.finding_lines import Line
from auwai.formats.phrases import count, cut_short, place
from auwai.gate import telling
from auwai.gate.check import Checked
from auwai.reports import markdown_syntax as md

_MOST_CHARACTERS = 60_000  # GitHub refuses a post of more than 65,536
_MOST_WORDS = 5_000  # characters of one field; escaping makes them several times as many
_MOST_FILES = 100
_MOST_LINES = 10  # of a list that is not folded
_STATE = ("title", "text", "purpose", "recommendation", "severity", "status")


class Placed(NamedTuple):
    """A finding on the change."""

    line: Line
    path: str  # from the top of the repository
    first: int | None  # None if the head has no line for it
    last: int | None


class News(NamedTuple):
    """One thing to post about a finding."""

    finding: Placed
    tag: Tag
    text: str
    thread: Post | None = None

    @property
    def body(self) -> str:
        return tagged([self.tag], self.text)

    @property
    def draft(self) -> Draft | None:
        _, path, first, last = self.finding
        return Draft(path, first, last or first, self.body) if first else None


def news(found: Placed, threads: Threads, is_mine: Callable[[object], bool]) -> News | None:
    """Comments from before a finding was posted were not written for the pull request."""
    line, about = found.line, key(found.line["id"])
    state, said = key([line.get(name) for name in _STATE]), threads.said[about]
    comments = {
        key(c): c for c in revisions.comments(line) if is_mine(c.get("author")) and "post" not in c
    }
    is_own = is_mine(line.get("author")) if line.get("author") else not line.get("imported")
    if not said and about not in threads.first:
        if not is_own or line["status"] != "open":
            return None
        return News(found, Tag(about, [state, *comments]), _joined(_in_full(line)))
    new = {k: c for k, c in comments.items() if not any(k in tag.said for tag in said)}
    lines = [*_in_full(line)] if is_own and said and said[-1].said[:1] != [state] else []
    lines += (each for comment in new.values() for each in _words(comment.get("text")))
    return (
        News(found, Tag(about, [state, *new]), _joined(lines), threads.first.get(about))
        if lines
        else None
    )


def _in_full(line: Line) -> Iterator[str]:
    severity, status = str(line.get("severity") or "finding").capitalize(), line["status"]
    title = f": {md.text(str(line['title'])[:200])}" if line.get("title") else ""
    yield f"**{md.text(severity[:50])}{'' if status == 'open' else f', now {status}'}{title}**"
    if status == "open":
        yield from _words(line.get("text") if line.get("text") != line.get("title") else None)
        yield from _words(line.get("purpose"))
        if line.get("recommendation"):
            yield from ("", "**Recommendation**", *_words(line["recommendation"]))
    yield from ("", f"Finding {md.code(line['id'][:100])}")


def _words(text: Any) -> Iterator[str]:
    if isinstance(text, str) and text.strip():
        yield from md.paragraphs(cut_short(text, _MOST_WORDS))


def _joined(lines: Iterator[str] | Sequence[str]) -> str:
    return "\n".join(lines).strip()


class Summary(NamedTuple):
    tag: Tag
    text: str

    def with_room_for(self, some: Sequence[News]) -> tuple[str, int]:
        """Its body, with the first of these that fit; and how many those are."""
        tags, parts, room = [self.tag], [self.text], _MOST_CHARACTERS - len(self.text)
        for each in some:
            where = md.code(place(each.finding.path, each.finding.first, each.finding.last))
            parts.append(part := f"---\n\n{where}\n\n{each.text}")
            if (room := room - len(part) - len(str(each.tag))) < 0:
                parts.pop()
                break
            tags.append(each.tag)
        return tagged(tags, "\n\n".join(parts)), len(tags) - 1


def summary(verdict: Checked, reviewer: str, reviewed: Sequence[str]) -> Summary:
    """`reviewed` has the file of each unit that the reviewer has seen."""
    files = Counter(reviewed)
    listed = [f"- {md.code(path)}: {count(n, 'unit')}" for path, n in sorted(files.items())]
    more = len(listed) - _MOST_FILES
    done = f"I reviewed {len(reviewed):,} of {count(verdict.units, 'unit')}"
    done += f", in {count(len(files), 'file')}." if files else "."
    listed = [*listed[:_MOST_FILES], *[f"- and {more:,} more"] * (more > 0)]
    headline, _, why = telling.markdown(replace(verdict, hints=[])).decode().partition("\n")
    if len(why) > _MOST_CHARACTERS // 2:
        why = why[: _MOST_CHARACTERS // 2].rpartition("\n-")[0] + "\n\n`auwai check` has the rest."
    parts = [headline, done, _folded("Files", "\n".join(listed)), _folded("Reasons", why.strip())]
    reasons = [(each.code, each.path, each.id) for each in (*verdict.reasons, *verdict.remarks)]
    tag = Tag(key("review", reviewer), [key(verdict.head, reasons, sorted(files.items()))])
    return Summary(tag, "\n\n".join(filter(None, parts)))


def _folded(title: str, text: str) -> str:
    is_long = text.count("\n") > _MOST_LINES
    return f"<details><summary>{title}</summary>\n\n{text}\n\n</details>" if is_long else text
