"""GitHub takes a comment only on lines of the diff, and one elsewhere fails the whole review."""

import re
from collections.abc import Sequence
from typing import Any

from auwai.forge.base import Draft, Forge, Post, PullRequest, as_post

EVENT = "auwai"  # that the workflow listens for


class GitHub(Forge):
    def posts(self, pull: PullRequest) -> list[Post]:
        reviews = list(map(as_post, self.client.all(f"{self._at(pull)}/reviews")))
        comments = (
            as_post(each)._replace(thread=each.get("in_reply_to_id") or each["id"])
            for each in self.client.all(f"{self._at(pull)}/comments")
        )
        return [*reviews, *sorted(comments)]

    def fitted(self, pull: PullRequest, drafts: Sequence[Draft]) -> list[Draft | None]:
        files = self.client.all(f"{self._at(pull)}/files") if drafts else ()
        patches = {each["filename"]: each.get("patch") or "" for each in files}  # none if large
        return [_within(patches.get(each.path, ""), each) for each in drafts]

    def review(
        self,
        pull: PullRequest,
        body: str,
        drafts: Sequence[Draft],
        replies: Sequence[tuple[Post, str]],
    ) -> str:
        for first, text in replies:
            self.client.post(f"{self._at(pull)}/comments/{first.id}/replies", {"body": text})
        return self._post_review(pull, body, list(map(_comment, drafts))) if body else pull.url

    def rerun(self, pull: PullRequest) -> None:
        event = {"event_type": EVENT, "client_payload": {"head": pull.head}}
        self.client.post(f"{self._repo}/dispatches", event)


def _within(patch: str, draft: Draft) -> Draft | None:
    """As much of its range as the first hunk that it touches has."""
    for start, length in re.findall(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@", patch):
        first = max(draft.line, int(start))
        last = min(draft.end_line, int(start) + int(length or 1) - 1)
        if first <= last:
            return draft._replace(line=first, end_line=last)
    return None


def _comment(draft: Draft) -> dict[str, Any]:
    comment = {"path": draft.path, "body": draft.body, "line": draft.end_line, "side": "RIGHT"}
    start = {"start_line": draft.line, "start_side": "RIGHT"}
    return comment | start if draft.line < draft.end_line else comment
