"""The findings that a reviewer keeps back, and that would block what they have reviewed."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property

from auwai.errors import GitError, InputError
from auwai.formats import finding_lines, mailmap, revisions, severities
from auwai.formats.finding_lines import Line
from auwai.gate import policy
from auwai.gate.policy import BadPolicy, Policy, Terms
from auwai.git import command, commits, default_branch
from auwai.git.change import Span
from auwai.ledger.judge.readers import Readers
from auwai.ledger.marks import finding_places
from auwai.lineage.whole_files import FINDINGS_FILE
from auwai.pushing.findings import Unsent
from auwai.pushing.marks import Mark
from auwai.pushing.public import Public
from auwai.repo import POLICY
from auwai.subject.change import attaching, division
from auwai.workspace import Workspace


class Objections:
    def __init__(
        self,
        work: Workspace,
        unsent: Unsent,
        kept: Collection[str],
        public: Public,
    ) -> None:
        self._work, self._unsent, self._kept, self._public = work, unsent, kept, public
        self._in_change, self._policies = cache(self._attached), cache(self._policies_for)

    def to(self, steps: Sequence[Mark]) -> str | None:
        """The id of one that stands against these steps of one event."""
        if not self._open:
            return None
        event, since = steps[0].event, steps[0].occasion.since
        own = {id: line for id, line in self._open.items() if self._is_by(id, event.author)}
        rules = self._policies(since[0] if since else None, event.commit) if own else []
        ends = {end for each in steps for end in (each.step.old, each.step.new)}
        places = {*(end[:2] for end in ends if end.symbol), *((e.path, e.hash) for e in ends)}
        for id, line in own.items():
            for each in (line, *finding_places.others(line)):
                path = each.get("path", "")
                is_on = {(path, each.get("symbol")), (path, each.get("hash"))} & places
                if is_on and self._would_block(id, [path], rules):
                    return id
        # One on any other unit stops the change as well.
        attached = self._in_change(since[0], event.commit) if own and since and event.commit else {}
        return next(
            (id for id in own if id in attached and self._would_block(id, attached[id], rules)),
            None,
        )

    @cached_property
    def _base(self) -> str | None:
        return default_branch.tip(self._work.repo.root)

    def _file(self, commit: str | None, path: str) -> bytes:
        return commits.file_at(self._work.repo.root, commit, path) if commit else b""

    @cached_property
    def _open(self) -> dict[str, Line]:
        unsent = self._unsent
        kept = {id: unsent.placed[id] for id in sorted(self._kept)} | self._shelved()
        return {id: line for id, line in kept.items() if unsent.current(id)["status"] == "open"}

    def _shelved(self) -> dict[str, Line]:
        """Those that only a stash, or a change of branch, took out of a tracked file."""
        root, withdrawn = self._work.repo.root, self._unsent.withdrawn
        if not withdrawn:
            return {}
        places = command.answer(root, "rev-list", "--no-walk", "--branches").split()
        places += command.answer(root, "stash", "list", "--format=%H").split()
        files = commits.blobs(root, [f"{each}:./{FINDINGS_FILE}" for each in places]).values()
        there = {id for each in set(files) for id in finding_lines.parse(root, each).winners}
        return {id: line for id, line in withdrawn.items() if id in there}

    @cached_property
    def _person(self) -> Callable[[str | None], str]:
        return Readers(people=mailmap.people(self._file(self._base, mailmap.NAME))).person

    def _is_by(self, id: str, reviewer: str | None) -> bool:
        """A scanner's result is nobody's, until someone grades or reopens it."""
        return any(
            each.line
            and (
                not each.line.get("imported")
                or any(revisions.set_by(each.line, f) for f in ("severity", "status"))
            )
            and self._person(each.event.author) in ("", self._person(reviewer))
            for each in self._unsent.revisions[id]
        )

    def _attached(self, start: str, head: str) -> dict[str, list[str]]:
        """The files of each one's unit, in the change as it was reviewed."""
        with suppress(GitError, InputError):  # those commits may be gone
            change = division.of_commits(self._work, start, Span(start, start, head))
            units = attaching.units_of(self._work, change, self._open.values())
            return {id: unit.paths for id, unit in units.items()}
        return {}

    def _policies_for(self, start: str | None, head: str | None) -> list[Policy]:
        """The default branch's, and that of any other branch which the change may be meant for."""
        root = self._work.repo.root
        asked = (
            "for-each-ref",
            "--format=%(objectname)",
            f"--contains={start}",
            f"--no-contains={head}",
        )
        others = command.attempt(root, *asked, "refs/remotes").stdout.decode().split()
        files = commits.blobs(root, [f"{each}:./{POLICY}" for each in others]).values()
        try:
            return list(map(policy.parse, {self._file(self._base, f"./{POLICY}"), *files}))
        except BadPolicy:
            return [Policy(Terms(block="info"))]

    def _would_block(self, id: str, paths: Sequence[str], rules: Sequence[Policy]) -> bool:
        """Not if it does so already, as others know it."""
        least = min(severities.gravity(each.terms(path).block) for each in rules for path in paths)

        def blocks(line: Line) -> bool:
            return line["status"] == "open" and severities.gravity(line.get("severity")) >= least

        known = [*self._unsent.published(id), *(each[id] for each in self._in_git if id in each)]
        is_known = bool(known) and blocks(finding_lines.merged(*known))
        return blocks(self._unsent.current(id)) and not is_known

    @cached_property
    def _in_git(self) -> list[dict[str, Line]]:
        """The findings that others have from a tracked `findings.jsonl`."""
        files = (
            self._file(c, f"./{FINDINGS_FILE}") for c in (self._public.head_if_pushed, self._base)
        )
        return [finding_lines.parse(self._work.repo.root, each).winners for each in files]
