"""`publish`: take in the replies, push, and post what the pull request lacks.

It posts only what the push made public, so what may leave the machine is decided in one place.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from auwai import freshness
from auwai.exchange.transfer import pull
from auwai.findings import recording
from auwai.forge import composing, jobs, locating
from auwai.forge.base import Forge, PullRequest
from auwai.forge.client import ForgeError
from auwai.forge.composing import News, Placed, Summary
from auwai.forge.threads import Threads, as_comment, key, tags_of
from auwai.formats import mailmap, revisions
from auwai.formats.phrases import count
from auwai.gate.check import check
from auwai.git import change as git
from auwai.git import checkout, commits, refs
from auwai.ledger.judge.readers import Readers
from auwai.ledger.marks import finding_places, finding_queries
from auwai.pushing.push import Pushed, Shared, push, shared
from auwai.subject.change import attaching, division
from auwai.subject.change.division import Division
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Published:
    url: str  # of the review; of the pull request, if none was posted
    comments: int  # posted about findings, on their lines or in the summary
    replies: int  # taken in
    posted: bool  # whether the pull request lacked anything
    passed: bool  # the verdict, by what the remote has
    pushed: Pushed
    preview: list[str]  # in a dry run: the summary, and each comment

    def in_words(self) -> str:
        post, take = ("Would post", "Would take") if self.pushed.dry_run else ("Posted", "Took")
        with_comments = f" with {count(self.comments, 'comment')}" * bool(self.comments)
        verdict = "PASS" if self.passed else "FAIL"
        said = (
            f"{post} a review{with_comments} ({verdict})" if self.posted else "Nothing new to post"
        )
        replies = "1 reply" if self.replies == 1 else f"{self.replies:,} replies"
        return f"{said}: {self.url}" + f"\n{take} in {replies}." * bool(self.replies)


def publish(
    work: Workspace, named: str | None, number: int | None, *, findings: bool, dry_run: bool
) -> Published:
    root = work.repo.root
    git.require_git(root)
    remote = refs.remote_for(root, named, pushing=False)
    forge = locating.forge_of(root, remote, work.warn)
    with closing(forge.client):
        request = locating.pull_request(root, forge, number)
        posts, user = forge.posts(request), forge.user()
        pending = [each for each in posts if each.is_pending and user in (None, each.writer)]
        if any(each.body and not any(tags_of(each)) for each in pending):
            message = f"you have a pending review on {request.url}; submit or discard it first"
            raise ForgeError(message, "pending_review")
        threads = Threads(posts, user)
        base = f"{remote}/{request.base}"
        base_ref = f"refs/remotes/{base}"
        refs.fetch(root, remote, [f"+refs/heads/{request.base}:{base_ref}"])
        for problem in pull(work, remote).problems:
            work.warn(problem)
        replies = _take_replies(work, threads, dry_run=dry_run)
        pushed = push(work, remote, findings=findings, dry_run=dry_run)
        if pushed.problems:
            raise ForgeError(f"nothing was posted, as the push failed: {pushed.problems[0]}")
        known = shared(work, remote, findings=findings)
        passed, summary, news = _compose(
            work, base, request.head, known, threads, findings=findings
        )
        is_new = threads.said[summary.tag.about][-1:] != [summary.tag] or bool(pending)
        result = Published(
            request.url, len(news), replies, is_new or bool(news), passed, pushed, []
        )
        if dry_run:
            texts = [summary.text, *(each.text for each in news)]
            return replace(result, preview=texts if result.posted else [])
        if result.posted:
            url, left = _post(forge, request, summary, news, is_new=is_new)
            result = replace(result, url=url, comments=len(news) - left)
            if left:
                work.warn(f"the summary had no room for {count(left, 'finding')}; publish again")
        if commits.file_at(root, base_ref, jobs.FILES["github"]):
            forge.rerun(request)
        return result


def _take_replies(work: Workspace, threads: Threads, *, dry_run: bool) -> int:
    changes, number = {}, 0
    with freshness.writing(work) as journal:
        for id in work.db.column("SELECT id FROM findings WHERE status <> 'withdrawn'"):
            if replies := threads.replies.get(key(id)):
                comments = revisions.comments(recording.line_of(work.db, id))
                taken = {(each.get("post"), each.get("author")) for each in comments}
                if new := [as_comment(r) for r in replies if (r.id, r.writer) not in taken]:
                    changes[id], number = {"comments": [*comments, *new]}, number + len(new)
        if not dry_run:
            recording.revise_all(work, journal, changes)
    return number


def _compose(
    work: Workspace, base: str, head: str, known: Shared, threads: Threads, *, findings: bool
) -> tuple[bool, Summary, list[News]]:
    """Whether the change passes; and the words."""
    root, hide = work.repo.root, finding_queries.blanked(work.db).hide
    verdict = hide(check(work, base, head, among=known.events))
    change = division.of_commits(work, base, git.span(root, base, head))
    people = mailmap.people(commits.file_at(root, change.span.tip, mailmap.NAME))
    mine = Readers(by=work.author() or (), people=people, counted=known.events.__contains__)
    judge, me = change.judge(work.db, mine), mine.person(work.author())
    reviewed = [each.path for each in change.differences if judge.is_reviewed(each)]
    news = (
        composing.news(
            each._replace(line=hide(each.line)), threads, lambda a: mine.person(str(a or "")) == me
        )
        for each in (_placed(work, change, known) if findings else ())
    )
    return verdict.passed, composing.summary(verdict, me, reviewed), list(filter(None, news))


def _placed(work: Workspace, change: Division, known: Shared) -> Iterator[Placed]:
    units, prefix = (
        attaching.units_of(work, change, known.findings.values()),
        checkout.prefix(work.repo.root),
    )
    for id, unit in sorted(
        units.items(), key=lambda each: (each[1].path, each[1].new.start_line, each[0])
    ):
        line = known.findings[id]
        path, first = attaching.place_now(change, unit, line)
        if "hash" not in line and unit.new.start_line <= line.get("line", -1) <= unit.new.end_line:
            first = line["line"]
        is_as_recorded = any(row.hash == line.get("hash") for row in unit.new.chunks)
        length = finding_places.length_of(line) if is_as_recorded else None
        yield Placed(line, prefix + path, first, first + length if first and length else None)


def _post(
    forge: Forge, request: PullRequest, summary: Summary, news: Sequence[News], *, is_new: bool
) -> tuple[str, int]:
    """Returns the review's address, and how many findings it had no room for."""
    replies = [(each.thread, each.body) for each in news if each.thread]
    fresh = [each for each in news if not each.thread]
    wanted = {n: draft for n, each in enumerate(fresh) if (draft := each.draft)}
    fitted = dict(zip(wanted, forge.fitted(request, list(wanted.values())), strict=True))
    drafts = list(filter(None, fitted.values()))
    rest = [each for n, each in enumerate(fresh) if not fitted.get(n)]
    body, told = summary.with_room_for(rest)
    return forge.review(request, body if is_new or fresh else "", drafts, replies), len(rest) - told
