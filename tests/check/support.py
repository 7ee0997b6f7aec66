"""Several people at one repository, and a CI job that starts from nothing."""

import os
from datetime import datetime, timedelta
from itertools import count
from unittest.mock import patch

from tests.change.support import Branch
from tests.sharing.support import bare_remote

ANN, BOB, CAT, BOT = (f"{name}@example.com" for name in ("ann", "bob", "cat", "ci[bot]"))
POLICY, FINDINGS = ".auwai/policy.toml", ".auwai/findings.jsonl"

_seconds = count(1_700_000_000, 60)


def acting(who, **more):
    names = ("AUWAI_AUTHOR", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL")
    return patch.dict(os.environ, dict.fromkeys(names, who) | more)


def clock_off_by(days):
    class Wrong(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(days)

    return patch("auwai.formats.fields.datetime", Wrong)


def places(reasons):
    return [(each.code, each.path, each.line) for each in reasons]


def sitting(*not_by, base="main", options="--human"):
    """The command that cures a unit which these people wrote."""
    return " ".join([f"auwai review --base {base} {options}", *(f"--not-by {n}" for n in not_by)])


class Team(Branch):
    def save(self, files, who=ANN, message="work", *, amend=False, **environment):
        """Commit these files and no others. No two commits have the same date."""
        self.put(files)
        if files:
            self.git("add", "--force", "--", *files)
        with acting(who, GIT_AUTHOR_DATE=f"{next(_seconds)} +0000", **environment):
            self.git("commit", "--allow-empty", "-m", message, *["--amend"] * amend)

    def on_main(self, files, who=CAT):
        self.git("switch", "main")
        self.save(files, who, "upstream")
        self.git("switch", "-")

    def fork(self, name, start="main"):
        self.git("switch", "--create", name, start)

    def land(self, branch="topic", *, squash=False):
        """Merge it, and stay on `main`."""
        self.git("switch", "main")
        self.git("merge", "--squash" if squash else "--no-ff", branch)
        if squash:
            self.save({}, message=f"squashed {branch}")

    def git_as(self, who, *arguments):
        with acting(who):
            return self.git(*arguments)

    def do(self, who, method, *arguments, **options):
        with acting(who):
            return self.call(method, *arguments, **options)

    def approve(self, who=BOB, *targets, base="main", agent=False):
        with acting(who), self.ledger(agent=agent, session="bot" if agent else None) as ledger:
            ledger.show_units(base, *targets or ".")
            ledger.read(*targets or ".", base=base)

    def object_to(self, target, severity="high", who=BOB, text="This is wrong."):
        return self.do(who, "record", target, text, severity=severity, base="main").id

    def check(self, base="main", head=None, **options):
        found = self.call("check", base, head, **options)
        assert found.passed == (not found.reasons)
        assert all(each.next and each.message for each in found.reasons)
        return found

    def why(self, *arguments, **options):
        return places(self.check(*arguments, **options).reasons)

    def only_reason(self, *arguments, **options):
        (reason,) = self.check(*arguments, **options).reasons
        return reason

    def fresh(self, branch="topic", *options):
        """A new clone, with all that was shared, and only the commits that branches lead to."""
        remote = self.root.parent / "remote.git"
        if not remote.exists():
            bare_remote(self)
        self.git("push", "--force", "--prune", "origin", "refs/heads/*:refs/heads/*")
        self.call("push", findings=True)
        clone = Team(self.root.parent / f"clone-{next(_seconds)}")
        clone.git("clone", "--branch", branch, *options, remote.as_uri(), ".")
        if branch != "main":
            clone.git("branch", "main", "origin/main")
        clone.call("pull")
        return clone
