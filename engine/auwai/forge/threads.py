"""What has been said on a pull request already.

Each of our posts starts with hidden tags that say what it holds. So the forge itself is the record,
and any clone can tell what is new.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from auwai.forge.base import Post
from auwai.formats.fields import format_time
from auwai.formats.source import digest

_TAG = re.compile(r"<!-- auwai (\w+)((?: \w+)*) -->\s*")
_MOST_CHARACTERS = 20_000  # of a reply


class Tag(NamedTuple):
    about: str  # a key: of a finding's id, or of the reviewer
    said: list[str]  # keys: of its state, and then of any comments

    def __str__(self) -> str:
        return f"<!-- auwai {' '.join([self.about, *self.said])} -->"


def key(*values: object) -> str:
    return digest(orjson.dumps(values, option=orjson.OPT_SORT_KEYS))[:16]


def tagged(tags: Iterable[Tag], text: str) -> str:
    return "\n".join([*map(str, tags), "", text])


def tags_of(post: Post) -> Iterator[Tag]:
    """Only those at its start, where nobody's words can stand."""
    at = 0
    while found := _TAG.match(post.body, at):
        yield Tag(found[1], found[2].split())
        at = found.end()


class Threads:
    def __init__(self, posts: Sequence[Post], user: str | None) -> None:
        self.first: dict[str, Post] = {}  # of each finding's thread, by `Tag.about`
        self.said: dict[str, list[Tag]] = defaultdict(list)  # by this user, oldest first
        self.replies: dict[str, list[Post]] = defaultdict(list)
        about: dict[object, set[str]] = defaultdict(set)  # by thread; Gitea has one for a line
        for post in sorted(posts, key=_moment):
            tags = list(tags_of(post))
            for tag in tags if user in (None, post.writer) else ():
                self.said[tag.about].append(tag)
            if tags and post.thread:
                about[post.thread].add(tags[0].about)
                self.first.setdefault(tags[0].about, post)
            elif not post.is_pending and post.body.strip():
                for each in about[post.thread]:
                    self.replies[each].append(post)


def _moment(post: Post) -> float:
    return datetime.fromisoformat(post.time).timestamp() if post.time else float("inf")


def as_comment(reply: Post) -> dict[str, Any]:
    """The same in every clone, so that merging keeps it once."""
    time, text = format_time(datetime.fromisoformat(reply.time)), reply.body.replace("\r\n", "\n")
    return {"author": reply.writer, "time": time, "text": text[:_MOST_CHARACTERS], "post": reply.id}
