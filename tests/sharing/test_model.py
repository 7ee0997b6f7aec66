"""Two clones, one with a second worktree, under cleans, pushes and pulls in any order.

The model is who knows which events: the checkouts of a clone share all that they know, and the
remote passes it on. Each clone has an author of its own. A review, of the step from `main`, makes
the new text read for those whose reads of the old one stand, wherever and whenever they were made.
"""

import tempfile
from itertools import count
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from auwai.store import Readers
from tests.models import ANN, BOB, acting_as, run_seeded
from tests.sharing.support import bare_remote, clone, function, worktree
from tests.support import Project

CLONE_OF = {"ann": "first", "task": "first", "bo": "second"}
AUTHOR_OF = {"ann": ANN, "task": ANN, "bo": BOB}
MARKS = ("read", "undone", "review", "review undone")
checkouts = st.sampled_from(sorted(CLONE_OF))
names = st.sampled_from("ab")


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.numbers = count()
        self.known = {"first": set(), "second": set(), "remote": set()}
        self.code = {checkout: {"a": 1, "b": 1} for checkout in CLONE_OF}

    def teardown(self):
        self.folder.cleanup()

    @initialize()
    def start(self):
        ann = Project(Path(self.folder.name) / "ann")
        for name in "ab":
            ann.write(f"{name}.py", function(name))
        ann.commit()
        ann.call("index")
        self.at = {"ann": ann, "task": worktree(ann, "task"), "bo": clone(bare_remote(ann), "bo")}
        self.read("ann", "a")

    def text(self, checkout, name):
        return name, self.code[checkout][name]

    def facts(self, checkout, kind):
        return {tuple(rest) for each, *rest in self.known[CLONE_OF[checkout]] if each == kind}

    def learn(self, checkout, *fact):
        self.known[CLONE_OF[checkout]].add(fact)

    def reads(self, checkout, text):
        """Each is its text, its author, whether a review earned it, and a number."""
        standing = self.facts(checkout, "read") - self.facts(checkout, "undone")
        return [read for read in standing if read[0] == text]

    def reviews(self, checkout, text):
        standing = self.facts(checkout, "review") - self.facts(checkout, "review undone")
        return [review for review in standing if review[0] == text]

    def is_read(self, checkout, text, by):
        return any(
            author in by and (not earned or self.is_read(checkout, (text[0], 1), by))
            for _, author, earned, _ in self.reads(checkout, text)
        )

    def mark(self, checkout, name, **options):
        with acting_as(AUTHOR_OF[checkout]):
            self.at[checkout].call("read", f"{name}.py", **options)
        return self.text(checkout, name)

    @rule(checkout=checkouts, name=names, value=st.integers(1, 3))
    def edit(self, checkout, name, value):
        self.code[checkout][name] = value
        self.at[checkout].write(f"{name}.py", function(name, value))
        self.at[checkout].git("status")  # which refreshes git's index
        if draft := self.at[checkout].git("stash", "create").strip():  # so that no mark waits
            self.at[checkout].git("push", "origin", f"{draft}:refs/heads/d{next(self.numbers)}")

    @rule(checkout=checkouts, name=names)
    def read(self, checkout, name):
        text = self.mark(checkout, name)
        self.learn(checkout, "read", text, AUTHOR_OF[checkout], False, next(self.numbers))

    @rule(checkout=checkouts, name=names)
    def undo(self, checkout, name):
        for read in self.reads(checkout, self.mark(checkout, name, undo=True)):
            self.learn(checkout, "undone", *read)

    @rule(checkout=checkouts, name=names, value=st.integers(2, 3))
    def review(self, checkout, name, value):
        self.edit(checkout, name, value)
        text = self.mark(checkout, name, base="main")
        self.learn(checkout, "review", text, next(self.numbers))
        self.learn(checkout, "read", text, AUTHOR_OF[checkout], True, next(self.numbers))

    @rule(checkout=checkouts, name=names)
    def undo_a_review(self, checkout, name):
        if reviews := self.reviews(checkout, self.text(checkout, name)):
            text = self.mark(checkout, name, base="main", undo=True)
            for review in reviews:
                self.learn(checkout, "review undone", *review)
            for read in self.reads(checkout, text):
                if read[2]:
                    self.learn(checkout, "undone", *read)

    @rule(checkout=checkouts, name=names)
    def record(self, checkout, name):
        id = self.at[checkout].call("record", f"{name}.py:2", "A note.", severity="low").id
        self.learn(checkout, "finding", id, self.text(checkout, name), next(self.numbers))

    @rule(checkout=checkouts, number=st.integers(0, 9))
    def resolve(self, checkout, number):
        if found := sorted(self.facts(checkout, "finding"), key=lambda fact: fact[-1]):
            id = found[number % len(found)][0]
            self.at[checkout].call("resolve", id, "fixed")
            self.learn(checkout, "fixed", id)

    @rule(checkout=checkouts)
    def clean(self, checkout):
        self.at[checkout].git("clean", "-ffdx")
        self.at[checkout].call("index")

    @rule(checkout=checkouts, findings=st.booleans())
    def push(self, checkout, findings):
        assert self.at[checkout].call("push", findings=findings).problems == []
        known = self.known[CLONE_OF[checkout]]
        self.known["remote"] |= {f for f in known if findings or f[0] in MARKS}

    @rule(checkout=checkouts)
    def pull(self, checkout):
        assert self.at[checkout].call("pull").problems == []
        self.known[CLONE_OF[checkout]] |= self.known["remote"]

    @rule(checkout=checkouts)
    def verify(self, checkout):
        self.at[checkout].assert_verified()

    @rule(checkout=checkouts)
    def list_the_change(self, checkout):
        texts = {name: self.text(checkout, name) for name in "ab"}
        assert {u.symbol: u.reviewed for u in self.at[checkout].call("changes", "main")} == {
            name: bool(self.reviews(checkout, text)) for name, text in texts.items() if text[1] != 1
        }

    @invariant()
    def each_ledger_says_what_its_logs_and_code_do(self):
        for checkout, project in self.at.items():
            with project.ledger(warn=None) as ledger:
                ledger.catch_up(None)
                chunks = list(ledger.chunks())
                by_bob = [each.read for each in ledger.chunks(readers=Readers(by=[BOB]))]
                found = ledger.findings(all=True)
            here = [self.text(checkout, name) for name in "ab"]
            assert by_bob == [self.is_read(checkout, text, [BOB]) for text in here]
            for chunk, text in zip(chunks, here, strict=True):
                assert chunk.read == self.is_read(checkout, text, [ANN, BOB])
                reads = self.reads(checkout, text)
                if not any(earned for _, _, earned, _ in reads):
                    assert chunk.read_count == len(reads)
            assert {
                f.id: (f.status == "fixed", not f.stale and f.status != "elsewhere") for f in found
            } == {
                id: ((id,) in self.facts(checkout, "fixed"), text in here)
                for id, text, _ in self.facts(checkout, "finding")
            }


def test_ledgers_with_the_same_logs_and_code_agree():
    run_seeded(Machine, examples=7)
