"""The log that this clone publishes, and sending it with those that it holds.

There is one for each remote, since what one may know another may not; and for each signing key. It
grows only once the remote has taken the new lines: until then, their words can be edited out.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from auwai.errors import GitError
from auwai.formats import disk
from auwai.formats.finding_lines import Line
from auwai.git import refs
from auwai.git.refs import Addition, Tip
from auwai.git.signing import Key
from auwai.ledger.log.events import FINDINGS, MARKS, STREAMS, Event, Row
from auwai.sharing import heads, held, lines
from auwai.sharing.heads import End
from auwai.sharing.held import FETCHED, Clone
from auwai.sharing.remotes import Own, Remote

# Set while git pushes for us: a pre-push hook that runs `auwai push` must not start over.
PUSHING = "AUWAI_PUSHING"
_DRAFTS = "refs/auwai-draft/"
_CONTENDED = re.compile("fetch first|non-fast-forward|failed to (update|lock)|cannot lock|exists")


@dataclass
class Outcome:
    events: int = 0
    problems: list[str] = field(default_factory=list)
    contended: list[str] = field(default_factory=list)  # logs that someone else has pushed too


class Publisher:
    """For one push."""

    def __init__(
        self, clone: Clone, remote: str, key: Key | None, damaged: Collection[str]
    ) -> None:
        self._clone, self._remote, self.key = clone, Remote(clone, remote, pushing=True), key
        path = clone.place.path
        self._writer = disk.digest_of(ascii((path, path.stat().st_ino, key and key.name)).encode())
        self._own, made_here = self._remote.own, self._remote.made_here()
        pulled = self._remote.ever_seen().difference(damaged)
        self._tips = {name: tip for name, tip in self._remote.logs.items() if name not in damaged}
        # Those that came from another remote, as far as this one has not had them.
        self.foreign = {
            name: tip
            for name, tip in clone.tips().items()
            if name in pulled
            and tip != self._tips.get(name)
            and clone.log(name).id not in made_here
        }
        self._id = next(filter(self._may_continue, self._own), os.urandom(8).hex())
        self._lines: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
        for name, tip in self._tips.items():
            for identity, line in lines.with_identities(clone.content(name, tip)):
                self._lines[identity].append((name, line))

    def _may_continue(self, id: str) -> bool:
        """Not after anyone else has added to it: the next signature would vouch for that too."""
        own, tips = self._own[id], self._tips
        here = {name: tips[name] for name in (f"{s}/{id}" for s in STREAMS) if name in tips}
        return (
            own.writer == self._writer
            and own.commits == {name: tip.commit for name, tip in here.items()}
            and all(held.length(tip.subject).size < lines.FULL_LOG_BYTES for tip in here.values())
        )

    @property
    def identities(self) -> Collection[str]:
        """Of the events that have been published, in whole or in part."""
        return self._lines.keys()

    def parts_of(self, row: Row) -> list[Event] | None:
        """Those that need not be sent again; None if one is all of it. What this key has not
        signed is sent again, so that it is signed."""
        found = [
            line
            for name, line in self._lines.get(row.origin or row.hash, ())
            if not self.key or name in self._signed
        ]
        if any(row.data.encode() in line for line in found):
            return None
        return [lines.parse_line(line).event for line in found]

    @cached_property
    def _signed(self) -> set[str]:
        return {name for name in self._tips if self._has_signed(self._clone.log(name).id)}

    def _has_signed(self, id: str) -> bool:
        own = self._own.get(id)
        left = own.commits.items() if own and own.writer == self._writer else ()
        return bool(left) and all(n in self._tips and self._tips[n].commit == c for n, c in left)

    @cached_property
    def findings(self) -> dict[str, list[Line]]:
        """The revisions that have been published, by id."""
        found = defaultdict(list)
        for name, text in (each for some in self._lines.values() for each in some):
            if name.startswith(FINDINGS) and (
                line := lines.parse_line(text).event.data.get("finding")
            ):
                found[line["id"]].append(line)
        return found

    def has(self, end: End) -> bool:
        tip = self._tips.get(end.log(self._clone.place).name)
        return bool(tip and held.length(tip.subject).size >= end.size)

    def logs_with(self, identities: set[str]) -> set[str]:
        return {name for each in identities for name, _ in self._lines.get(each, ())}

    def send(
        self,
        rows: Mapping[str, list[Row]],
        needed: set[str],
        passing: Collection[str],
        *,
        findings: bool,
    ) -> Outcome:
        """Add these rows, by stream. `needed` names the other logs with their writer's findings,
        and `passing` the `foreign` ones to send."""
        clone, root = self._clone, self._clone.repo.root
        files, additions = self._draft(rows, needed) if any(rows.values()) else ({}, [])
        refs.add(root, additions)
        drafts = refs.tips(root, _DRAFTS) if additions else {}
        drafts = {name: drafts[name] for name in files if name in drafts}
        try:
            going = {n: tip for n, tip in self._tips.items() if findings or n.startswith(MARKS)}
            passed = {name: self.foreign[name] for name in passing}
            outcome, taken = self._push(going | passed | drafts)
            self._remote.logs |= {name: tip for name, tip in passed.items() if name in taken}
            # Marks that have arrived name their findings, which must then stay as they are.
            is_bound = f"{MARKS}/{self._id}" in taken
            self._keep({n: tip for n, tip in drafts.items() if n in taken or is_bound}, files)
        finally:
            refs.point(root, dict.fromkeys(each.ref for each in additions))
        if self._id in self._own and self._id in (clone.log(n).id for n in outcome.contended):
            self._own[self._id] = self._own[self._id]._replace(writer="")
        self._remote.save()
        return outcome

    def _draft(
        self, rows: Mapping[str, list[Row]], needed: set[str]
    ) -> tuple[dict[str, bytes], list[Addition]]:
        """The new content of each file, by the log's name or as the head; and the commits."""
        files, additions = {}, []
        ends = [self._end(n, self._content(n)) for n in sorted(needed) if self._id not in n]
        for stream in (FINDINGS, MARKS):
            name = f"{stream}/{self._id}"
            before, tip = self._content(name), self._tips.get(name)
            new, reached = lines.chained(lines.end_of(before), rows.get(stream, ()))
            ends += [self._end(name, before + new)] if before or new or stream == MARKS else []
            added = {held.part_name(len(before)): new} if new else {}
            if stream == MARKS:
                added[heads.NAME] = files[heads.NAME] = heads.written(ends, self.key)
            if added:
                files[name], length = before + new, held.Length(reached.seq, reached.size)
                additions.append(Addition(_DRAFTS + name, tip and tip.commit, str(length), added))
        return files, additions

    def _content(self, name: str) -> bytes:
        return self._clone.content(name, self._tips[name]) if name in self._tips else b""

    def _end(self, name: str, content: bytes) -> End:
        log = self._clone.log(name)
        return End(log.stream, log.id, len(content), lines.end_of(content).hash)

    def _push(self, tips: dict[str, Tip]) -> tuple[Outcome, set[str]]:
        """Also returns the logs that the remote now has."""
        root, remote, theirs = self._clone.repo.root, self._remote.name, self._clone.theirs
        specs = [f"{tip.commit}:{theirs}{name}" for name, tip in sorted(tips.items())]
        try:
            sent = refs.push(root, remote, specs, {PUSHING: "1"}) if specs else []
        except GitError as error:
            raise GitError(
                f"nothing was pushed to {remote}, and nothing is lost: {error}"
            ) from None
        outcome, taken, fetched = Outcome(), set(), self._clone.tips(FETCHED)
        for ref, before, refusal, was_there in sent:
            name = ref.removeprefix(theirs)
            if refusal is None:
                taken.add(name)
                had = tips[name].subject if was_there else before and refs.subject(root, before)
                outcome.events += held.length(tips[name].subject).events
                outcome.events -= held.length(had or "").events
            elif not _CONTENDED.search(refusal):
                outcome.problems.append(
                    f"{remote} refused {ref}: {refusal}; nothing is lost. If you may push to it "
                    'and it takes only branches, set [sharing] ref_prefix = "refs/heads/auwai/"'
                )
            elif tips[name] != fetched.get(name):  # else its writer has merely gone on
                outcome.contended.append(name)
        return outcome, taken

    def _keep(self, tips: dict[str, Tip], files: dict[str, bytes]) -> None:
        clone = self._clone
        for name in tips:
            clone.store(clone.log(name).path, files[name])
            if name.startswith(MARKS):
                clone.store(heads.path_of(clone.log(name)), files[heads.NAME])
        if commits := {name: tip.commit for name, tip in tips.items()}:
            before = self._own[self._id].commits if self._id in self._own else {}
            self._own[self._id] = Own(self._writer, before | commits)
            self._remote.logs |= tips
            clone.hold({**commits})
