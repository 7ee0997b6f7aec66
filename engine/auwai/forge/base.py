"""What GitHub and Gitea have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from auwai.forge.client import Client, ForgeError


class PullRequest(NamedTuple):
    number: int
    url: str
    base: str  # the names of its branches
    branch: str
    head: str  # its commit


class Post(NamedTuple):
    """A review's summary, or a comment on lines."""

    id: int
    writer: str
    time: str
    body: str
    url: str
    is_pending: bool = False  # nobody else can see it yet
    thread: object = None  # for a comment: equal for all those in one conversation
    path: str = ""
    line: int = 0


class Draft(NamedTuple):
    """A comment to post on the new side of the diff."""

    path: str
    line: int
    end_line: int
    body: str


class Forge(ABC):
    def __init__(self, client: Client, repository: str) -> None:
        self.client, self._repo = client, f"repos/{repository}"

    def user(self) -> str | None:
        """Whose token it is, if the token may ask that."""
        try:
            return str(self.client.get("user")["login"])
        except ForgeError as error:
            if error.code == "no_rights":
                return None
            raise

    def pull_request(self, number: int) -> PullRequest:
        return _pull_request(self.client.get(f"{self._repo}/pulls/{number}"))

    def open_pull_requests(self) -> Iterator[PullRequest]:
        return map(_pull_request, self.client.all(f"{self._repo}/pulls", state="open"))

    def _at(self, pull: PullRequest) -> str:
        return f"{self._repo}/pulls/{pull.number}"

    def _post_review(self, pull: PullRequest, body: str, comments: list[dict[str, Any]]) -> str:
        """Only ever a comment: the verdict is `check`'s to give, not the forge's."""
        review = {"event": "COMMENT", "commit_id": pull.head, "body": body, "comments": comments}
        return str(
            self.client.post(f"{self._at(pull)}/reviews", review).get("html_url") or pull.url
        )

    @abstractmethod
    def posts(self, pull: PullRequest) -> list[Post]:
        """The summaries, then the comments; each oldest first."""

    @abstractmethod
    def fitted(self, pull: PullRequest, drafts: Sequence[Draft]) -> list[Draft | None]:
        """Each on lines that take a comment; None where there are none."""

    @abstractmethod
    def review(
        self,
        pull: PullRequest,
        body: str,
        drafts: Sequence[Draft],
        replies: Sequence[tuple[Post, str]],
    ) -> str:
        """Post it, and return its address. Each reply comes with the first post of its thread."""

    def rerun(self, pull: PullRequest) -> None:  # noqa: B027
        """Have the CI job judge it again."""


def _pull_request(found: dict[str, Any]) -> PullRequest:
    head = found["head"]
    return PullRequest(
        found["number"], found["html_url"], found["base"]["ref"], head["ref"], head["sha"]
    )


def as_post(found: dict[str, Any]) -> Post:
    """Of a review or a comment. Its writer's account may be gone."""
    time = found.get("created_at") or found.get("submitted_at") or ""
    writer, is_pending = (
        (found.get("user") or {}).get("login") or "ghost",
        found.get("state") == "PENDING",
    )
    return Post(
        found["id"], writer, time, found.get("body") or "", found.get("html_url") or "", is_pending
    )
