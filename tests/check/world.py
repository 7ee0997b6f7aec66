"""A team at work on real git, and a plain record of who was shown what.

Every line of code is written once, so its text tells it from all others.
"""

import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import patch

from auwai.formats import fields
from auwai.store import Readers
from tests.support import Project

CLOCKS = {"ann": 0, "bob": 400, "cy": -400}  # days ahead


@dataclass(frozen=True)
class Look:
    person: str
    lines: frozenset  # each after + or -
    name: str  # of the function
    result: str | None  # its text afterwards


@dataclass
class Finding:
    id: str
    recorder: str
    branch: str
    text: str  # of its function
    closers: list = field(default_factory=list)  # who tried to close or soften it, and how


class Clone(Project):
    def __init__(self, root, remote, person):
        super().__init__(root)
        self.person, self.email = person, f"{person}@example.com"
        self.git("clone", "--quiet", str(remote), ".")

    @contextmanager
    def acting(self):
        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + timedelta(CLOCKS.get(self.person, 0))

        names = ("AUWAI_AUTHOR", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL")
        environment = dict.fromkeys(names, self.email) | {"GIT_EDITOR": "true"}
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), Clock.now(UTC).isoformat())
        with patch.dict(os.environ, environment | dates), patch.object(fields, "datetime", Clock):
            yield self

    def ledger(self, **options):
        return super().ledger(warn=None, **options)

    def attempt(self, *arguments):
        """What git prints; None if it fails."""
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        return None if done.returncode else done.stdout

    def catch_up(self):
        self.git("fetch", "--quiet", "--prune")
        self.call("pull")

    def go_to(self, branch):
        self.git("checkout", "--quiet", "--force", "--detach", f"origin/{branch}")

    def save(self, *options):
        self.git("add", "--all", "--", ".", ":!.auwai")
        self.git("commit", "--quiet", "--allow-empty", "--message", "work", *options)

    def merge(self, other, side="theirs"):
        """A conflict that is left is settled as the files lie."""
        if self.attempt("merge", "--no-edit", "-X", side, other) is None:
            for file in self.root.glob("*.py"):
                file.write_text(re.sub(r"(?m)^[<=>]{7}.*\n", "", file.read_text()))
            self.save()

    def functions(self, tree=None):
        """The text of each, by file; on disk, or in a commit or tree."""
        if tree is None:
            return {f.name: split(f.read_text()) for f in sorted(self.root.glob("*.py"))}
        found = {}
        for line in (self.attempt("grep", "-z", "", tree, "--", "*.py") or "").splitlines(True):
            name, text = line.removeprefix(f"{tree}:").split("\0")
            found[name] = found.get(name, "") + text
        return {name: split(text) for name, text in found.items()}

    def texts(self, tree=None):
        return {text for in_file in self.functions(tree).values() for text in in_file}

    def put(self, files):
        for file in self.root.glob("*.py"):
            file.unlink()
        for name, functions in files.items():
            self.write(name, "\n\n".join(functions))

    def sit(self, base, readers, accepts=lambda: True):
        """Review as at a terminal. Returns what was on the screen when a unit was accepted."""
        looks, texts = [], {name_of(text): text for text in self.texts()}
        with self.ledger() as ledger:
            sitting = ledger.sitting(base=base, readers=readers)
            for shown in (each for each in go_through(sitting) if accepts()):
                sitting.accept(shown.id)
                lines = [] if shown.is_note else shown.text.split("\n")
                sign = "" if shown.is_diff else "-" if shown.kind == "removed" else "+"
                signed = frozenset(sign + line for line in lines)
                looks.append(Look(self.email, signed, shown.symbol, texts.get(shown.symbol)))
        return looks


def go_through(sitting):
    at = 0
    while at < len(sitting.queue):
        yield sitting.show(sitting.queue[at])
        sitting.relist(at := at + 1)


def split(text):
    return [each.strip() + "\n" for each in re.split(r"(?m)^(?=def )", text) if each.strip()]


def name_of(text):
    return re.match(r"(?:def (\w+))?", text)[1]


def lines_of(texts):
    return {line for text in texts for line in text.split("\n") if line.strip()}


class World:
    """Its steps are the methods in `STEPS`. Each is one person's, and ends with a push."""

    def __init__(self, folder, random):
        self.folder, self.random, self.numbers = folder, random, count(100)
        self.remote = Project(folder / "remote.git")
        self.remote.git("init", "--bare")
        self.people = [self.clone(name) for name in CLOCKS]
        self.bases = {}  # of each open branch
        self.looks, self.findings = [], []
        with self.people[0].acting() as first:
            first.put({f"m{n}.py": [self.function(), self.function()] for n in range(3)})
            first.save()
            self.push(first, "main")

    def clone(self, person):
        return Clone(self.folder / f"{person}-{next(self.numbers)}", self.remote.root, person)

    def line(self):
        n = next(self.numbers)
        return f"    value{n} = step{n}({n})\n"

    def function(self):
        return f"def name{next(self.numbers)}():\n" + "".join(self.line() for _ in range(4))

    def push(self, clone, branch):
        clone.git("push", "--quiet", "--force", "origin", f"HEAD:refs/heads/{branch}")

    def step(self):
        """Returns what was done, and the branch that it was done to."""
        pick = self.random.choice
        name = pick(STEPS) if self.bases else "start"
        clone, branch = pick(self.people), pick(sorted(self.bases) or ["main"])
        with clone.acting():
            clone.catch_up()
            clone.go_to(branch)
            branch = getattr(self, name)(clone, branch) or branch
            clone.call("push", findings=True)
        return f"{clone.person} {name} {branch}", branch

    def base(self, branch):
        return f"origin/{self.bases[branch]}"

    # Writing

    def edit(self, clone, times=1):
        pick = self.random.choice
        for _ in range(times):
            files = clone.functions()
            path = pick(sorted(name for name in files if files[name]))
            at = self.random.randrange(len(files[path]))
            head, *body = files[path][at].splitlines(True)
            how = pick(["line"] * 4 + ["cut", "name", "add", "remove", "move", "file"])
            if how == "cut" and len(body) > 2:
                body.remove(pick(body))
            elif how in ("line", "name", "cut"):
                body.insert(self.random.randrange(len(body) + 1), self.line())
            head = f"def name{next(self.numbers)}():\n" if how == "name" else head
            files[path][at] = "".join([head, *body])
            if how == "add":
                files[path].insert(at, self.function())
            elif how in ("remove", "move") and len(files[path]) > 1:
                text = files[path].pop(at)
                files[pick(sorted(files))] += [text] * (how == "move")
            elif how == "file":
                files[f"m{next(self.numbers)}.py"] = files.pop(path)
            clone.put(files)

    def start(self, clone, _, base="main"):
        branch = f"topic{next(self.numbers)}"
        clone.go_to(base)
        self.edit(clone, 3)
        clone.save()
        self.push(clone, branch)
        self.bases[branch] = base
        return branch

    def stack(self, clone, branch):
        return self.start(clone, None, branch)

    def commit(self, clone, branch):
        self.edit(clone)
        clone.save()
        self.push(clone, branch)

    def own_commits(self, clone, branch):
        return clone.git("rev-list", "--no-merges", f"{self.base(branch)}..HEAD").split()

    def amend(self, clone, branch):
        self.edit(clone)
        clone.save(*["--amend"] * bool(self.own_commits(clone, branch)))
        self.push(clone, branch)

    def drop_a_file(self, clone, branch):
        start = clone.git("merge-base", self.base(branch), "HEAD").strip()
        if names := clone.git("diff", "--name-only", "--diff-filter=M", start, "HEAD").split():
            clone.git("checkout", start, "--", self.random.choice(names))
            clone.save("--amend")
            self.push(clone, branch)

    def replay(self, clone, branch, command, *arguments):
        if clone.attempt(command, *arguments) is None:
            clone.attempt(command, "--abort")
        else:
            self.push(clone, branch)

    def rebase(self, clone, branch):
        self.replay(clone, branch, "rebase", self.base(branch))

    def squash(self, clone, branch):
        """As `rebase -i` does it: the first commit gives the author and the date."""
        if commits := self.own_commits(clone, branch):
            clone.git("reset", "--soft", clone.git("merge-base", self.base(branch), "HEAD").strip())
            clone.git("commit", "--allow-empty", "--reuse-message", commits[-1])
            self.push(clone, branch)

    def merge_in(self, clone, branch):
        other = self.random.choice([self.bases[branch]] * 3 + sorted(self.bases))
        clone.merge(f"origin/{other}", self.random.choice(["ours", "theirs"]))
        self.push(clone, branch)

    def revert(self, clone, branch):
        commits = clone.git("rev-list", "--no-merges", "--min-parents=1", "-4", "HEAD").split()
        self.replay(clone, branch, "revert", "--no-edit", self.random.choice(commits or ["HEAD"]))

    def cherry_pick(self, clone, branch):
        commits = clone.git("rev-list", "--topo-order", "--no-merges", "--remotes", "^HEAD").split()
        self.replay(clone, branch, "cherry-pick", self.random.choice(commits or ["HEAD"]))

    def commit_to_main(self, clone, _):
        clone.go_to("main")
        self.edit(clone)
        clone.save()
        self.advance_main(clone)

    def land(self, clone, branch):
        """Whatever `check` says, as an administrator may."""
        clone.go_to("main")
        how = self.random.choice(["--ff", "--no-ff", "--squash"])
        if clone.attempt("merge", "--no-edit", how, f"origin/{branch}") is None:
            clone.git("reset", "--hard")
            return
        if how == "--squash":
            clone.save()
        self.advance_main(clone)
        clone.git("push", "--quiet", "origin", f":{branch}")
        del self.bases[branch]
        self.bases = {name: "main" if on == branch else on for name, on in self.bases.items()}

    def advance_main(self, clone):
        before, after = clone.texts("origin/main"), clone.texts()
        gone = {*map(name_of, before)} - {*map(name_of, after)}
        self.looks = [
            look
            for look in self.looks
            if not (look.result in after - before if look.result else look.name in gone)
        ]
        self.push(clone, "main")

    # Reviewing

    def can_be_shown(self, clone, branch):
        return len(clone.git("merge-base", "--all", self.base(branch), "HEAD").split()) == 1

    def review(self, clone, branch, share=1.0):
        if self.can_be_shown(clone, branch):
            own = Readers(by=[clone.email])
            self.looks += clone.sit(self.base(branch), own, lambda: self.random.random() < share)

    def review_some(self, clone, branch):
        self.review(clone, branch, 0.5)

    def outsider_reviews(self, _, branch):
        with self.clone("dee").acting() as clone:
            clone.call("pull")
            clone.go_to(branch)
            self.review(clone, branch)
            clone.call("push")

    def record(self, clone, branch):
        start = clone.git("merge-base", self.base(branch), "HEAD").strip()
        old, files = clone.texts(start), clone.functions()
        new = [(path, text) for path in files for text in files[path] if text not in old]
        if new:
            path, text = self.random.choice(new)
            line = (clone.root / path).read_text().partition(text)[0].count("\n") + 1
            clone.call("refresh")
            found = clone.call("record", f"{path}:{line}", "It is wrong.", severity="high")
            self.findings.append(Finding(found.id, clone.email, branch, text))

    def resolve(self, clone, branch):
        for finding in (each for each in self.findings if each.branch == branch):
            how = self.random.choice(["dismissed", "fixed", "low"])
            if how == "low":
                clone.call("edit", finding.id, severity=how)
            else:
                clone.call("resolve", finding.id, how)
            finding.closers.append((clone.email, how))

    def writers(self, clone, base, head, *options):
        return set(clone.git("log", "--format=%ae %ce", *options, f"{base}..{head}").split())


STEPS = [
    *["outsider_reviews"] * 5,
    *["review", "commit", "amend", "rebase", "merge_in", "record", "land"] * 2,
    *("start", "stack", "drop_a_file", "squash", "revert", "cherry_pick", "commit_to_main"),
    *("review_some", "resolve", "resolve"),
]
