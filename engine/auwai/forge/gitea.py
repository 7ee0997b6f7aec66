"""Gitea takes a comment on any line. It has no replies: the comments on one line are a thread."""

from collections.abc import Sequence

from auwai.forge.base import Draft, Forge, Post, PullRequest, as_post


class Gitea(Forge):
    def posts(self, pull: PullRequest) -> list[Post]:
        reviews, comments = list(self.client.all(f"{self._at(pull)}/reviews")), []
        for review in (each for each in reviews if each.get("comments_count")):
            for each in self.client.get(f"{self._at(pull)}/reviews/{review['id']}/comments"):
                path, line = each["path"], each["position"]
                where = {
                    "thread": (path, line, each["original_position"]),
                    "path": path,
                    "line": line,
                }
                comments.append(
                    as_post(each)._replace(is_pending=as_post(review).is_pending, **where)
                )
        return [*map(as_post, reviews), *sorted(comments)]

    def fitted(self, pull: PullRequest, drafts: Sequence[Draft]) -> list[Draft | None]:
        return [*drafts]

    def review(
        self,
        pull: PullRequest,
        body: str,
        drafts: Sequence[Draft],
        replies: Sequence[tuple[Post, str]],
    ) -> str:
        every = [*(Draft(to.path, to.line, to.line, text) for to, text in replies), *drafts]
        comments = [{"path": d.path, "body": d.body, "new_position": d.line} for d in every]
        return self._post_review(pull, body, comments)
