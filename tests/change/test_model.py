"""Reads, reviews, undos and renames on a branch, by one author or two, against a model.

A read that a review earned counts exactly while the old text counts as read by the same choice of
readers, whichever was marked first.
"""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from auwai.store import Readers
from tests.change.support import Branch, function
from tests.models import ANN, BOB, acting_as, run_seeded

picks = st.integers(0, 11)
edits = st.sampled_from(["value", "name", "name and value", "all"])


@dataclass(frozen=True)
class Function:
    """No text comes twice, so this stands for one."""

    birth: int  # kept through edits and renames
    name: str
    body: str
    value: int

    @property
    def text(self):
        return function(self.body, self.value).replace(self.body, self.name, 1)


class Read(NamedTuple):
    author: str
    of: Function
    earned: bool = False  # by a review
    old: Function | None = None


def pick(items, number):
    return list(items)[number % len(items)]


class OneAuthor(RuleBasedStateMachine):
    authors = (ANN,)
    choices = (Readers(),)

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.branch = Branch(Path(self.folder.name) / "work")
        self.numbers = count(10)
        self.tree, self.main = {}, {}
        self.reads = set()
        self.hashes = {}  # of every function that there has been
        self.settled = set()  # its successor was marked, or its removal accepted

    def teardown(self):
        self.folder.cleanup()

    def call(self, method, *arguments, author=ANN, session=None, **options):
        """The result, and the warnings. A new session has been shown nothing."""
        warnings, session = [], session or f"session {next(self.numbers)}"
        with acting_as(author), self.branch.ledger(session=session, warn=warnings.append) as ledger:
            return getattr(ledger, method)(*arguments, **options), warnings

    # The model

    def is_read(self, text, readers):
        authors = {
            read.author
            for read in self.reads
            if read.of == text
            and (not readers.by or read.author in readers.by)
            and (read.old is None or self.is_read(read.old, readers))
        }
        return len(authors) >= readers.at_least

    def settle(self, text, but=None):
        """Every form that this function has had."""
        self.settled |= {each for each in self.hashes if each.birth == text.birth} - {but}

    def mark(self, read):
        self.reads.add(read)
        if read.of == self.named(read.of.name):  # and not an old form, read on `main`
            self.settle(read.of, but=read.of)

    def new(self):
        number = next(self.numbers)
        return Function(number, f"name{number}", f"body{number}", number)

    def places(self, tree=None):
        tree = tree or self.tree
        return [(path, each) for path in sorted(tree) for each in tree[path]]

    def named(self, name, tree=None):
        return next((each for _, each in self.places(tree) if each.name == name), None)

    def put(self, path, functions):
        self.tree[path] = functions
        self.branch.write(path, "\n\n".join(each.text for each in functions))

    @initialize(author=picks)
    def start(self, author):
        self.put("a.py", [self.new(), self.new()])
        self.put("b.py", [self.new()])
        self.branch.start({})
        self.main = dict(self.tree)
        self.branch.call("index")
        self.look()
        self.read(0, author)
        self.read(2, 0)

    # The code changes

    @rule(number=picks, how=edits)
    def edit(self, number, how):
        (path, old), fresh = pick(self.places(), number), self.new()
        changes = {field: getattr(fresh, field) for field in how.split(" and ") if how != "all"}
        new = replace(old, **changes) if changes else fresh
        self.put(path, [new if each == old else each for each in self.tree[path]])

    @precondition(lambda self: len(self.places()) < 5)
    @rule(file=picks)
    def add(self, file):
        path = pick(sorted(self.tree), file)
        self.put(path, [*self.tree[path], self.new()])

    @precondition(lambda self: len(self.places()) > len(self.tree))
    @rule(number=picks)
    def delete(self, number):
        path, gone = pick([(p, f) for p, f in self.places() if len(self.tree[p]) > 1], number)
        self.put(path, [each for each in self.tree[path] if each != gone])

    @rule(number=picks, how=st.none() | edits)
    def rename_a_file(self, number, how):
        path, _ = pick(self.places(), number)
        if how:
            self.edit(number, how)
        (self.branch.root / path).unlink()
        self.put(f"{path[0]}{next(self.numbers)}.py", self.tree.pop(path))

    @precondition(lambda self: self.tree != self.main)
    @rule()
    def land(self):
        self.branch.git("branch", "--force", "main", self.branch.commit())
        self.main = dict(self.tree)

    # People mark it

    @rule(number=picks, author=picks)
    def read(self, number, author):
        self.read_at(*pick(self.places(), number), pick(self.authors, author))

    def read_at(self, path, text, author):
        result, warnings = self.call("read", f"{path}::{text.name}", author=author)
        assert (result.chunks, warnings) == (1, [])
        self.mark(Read(author, text))

    @rule(number=picks, whose=st.none() | picks)
    def undo(self, number, whose):
        self.undo_at(*pick(self.places(), number), whose)

    def undo_at(self, path, text, whose):
        by = self.by(whose)
        self.call("read", f"{path}::{text.name}", undo=True, readers=Readers(by=by))
        self.reads -= {r for r in self.reads if r.of == text and (not by or r.author in by)}

    def by(self, whose):
        return [] if whose is None else [pick(self.authors, whose)]

    def units(self):
        """With their old and new functions. Which are alike enough to pair is the ledger's say."""
        return [
            (unit, self.named(unit.old_symbol, self.main), self.named(unit.symbol))
            for unit in self.branch.units()
            if unit.kind in ("added", "modified", "removed")
        ]

    def has_edits(self):
        return {each for _, each in self.places()} != {each for _, each in self.places(self.main)}

    @precondition(has_edits)
    @rule(number=picks, author=picks)
    def review(self, number, author):
        self.review_unit(*pick(self.units(), number), pick(self.authors, author))

    def review_unit(self, unit, old, new, author):
        result, warnings = self.call("read", unit.id, base="main", author=author)
        assert (result.units, warnings) == (1, [])
        assert unit.id in self.reviewed([author])
        if old:
            self.settle(old, but=new)
        if new:
            self.mark(Read(author, new, earned=True, old=old))

    def reviewed(self, by):
        return {unit.id for unit in self.branch.units(readers=Readers(by=by)) if unit.reviewed}

    @precondition(has_edits)
    @rule(number=picks, whose=st.none() | picks)
    def undo_a_review(self, number, whose):
        units, by = self.units(), self.by(whose)
        unit, _, new = pick([each for each in units if each[0].reviewed] or units, number)
        self.call("read", unit.id, base="main", undo=True, readers=Readers(by=by))
        assert unit.id not in self.reviewed(by)
        self.reads -= {
            r for r in self.reads if r.of == new and r.earned and (not by or r.author in by)
        }

    @contextmanager
    def on_main(self):
        self.branch.commit()
        self.branch.git("switch", "main")
        self.branch.call("refresh")
        yield
        self.branch.git("switch", "topic")

    @rule(number=picks, how=edits, author=picks)
    def review_an_edit_and_turn_over_its_old_text(self, number, how, author):
        """Undo its reads, or else read it. Single rules seldom come in this order."""
        self.edit(number, how)
        self.look()
        unit, old, new = self.unit_of(pick(self.places(), number)[1])
        self.review_unit(unit, old, new, pick(self.authors, author))
        if old:
            with self.on_main():
                if self.is_read(old, Readers()):
                    self.undo_at(unit.old_path, old, None)
                else:
                    self.read_at(unit.old_path, old, pick(self.authors, number))

    def unit_of(self, text):
        return next(each for each in self.units() if each[2] == text)

    @rule()
    def accept_removals(self):
        removed = [each.old_hash for each in self.call("diff", ".")[0] if each.chunk_id is None]
        assert self.call("read", removed=True)[0].units == len(removed)
        for text in [each for each, hash in self.hashes.items() if hash in removed]:
            self.settle(text)

    @rule(number=picks, author=picks, base=st.sampled_from([None, "main"]), second=st.booleans())
    def a_refused_mark_warns(self, number, author, base, second):
        """With `second`, another author has marked the new text by then."""
        who = {"author": pick(self.authors, author), "session": f"late {next(self.numbers)}"}
        path, _ = pick(self.places(), number)
        if base:
            self.edit(number, "value")
            self.call("changes", base, patch=True, **who)
        else:
            self.call("show", path, **who)
        self.edit(number, "value")
        self.look()
        _, new = pick(self.places(), number)
        for other in set(self.authors) - {who["author"]} if second else ():
            if base:
                self.review_unit(*self.unit_of(new), other)
            else:
                self.read_at(path, new, other)
        result, warnings = self.call("read", f"{path}::{new.name}", base=base, **who)
        assert (result.chunks, result.units, result.changed) == (0, 0, 1)
        assert any(path in each for each in warnings)

    # What always holds

    def look(self):
        with self.branch.ledger() as ledger:
            ledger.refresh()
            texts = [each for _, each in self.places()]
            self.hashes |= zip(texts, (each.hash for each in ledger.chunks()), strict=True)

    @invariant()
    def holds(self):
        self.look()
        with self.branch.ledger(warn=None) as ledger:
            self.assert_anyone_is_the_same_as_all_the_authors(ledger)
            self.assert_each_choice_of_readers_agrees_with_the_model(ledger)
            self.assert_read_text_that_is_gone_is_in_the_diff(ledger)
        self.branch.assert_verified()

    def assert_anyone_is_the_same_as_all_the_authors(self, ledger):
        assert ledger.status() == ledger.status(readers=Readers(by=self.authors))

    def assert_each_choice_of_readers_agrees_with_the_model(self, ledger):
        for readers in self.choices:
            read = {each.name: self.is_read(each, readers) for _, each in self.places()}
            assert {c.symbol: c.read for c in ledger.chunks(readers=readers)} == read, readers
            assert ledger.status(readers=readers).read_chunks == sum(read.values())

    def assert_read_text_that_is_gone_is_in_the_diff(self, ledger):
        gone = self.hashes.keys() - self.settled - {each for _, each in self.places()}
        owed = {each.birth for each in gone if self.is_read(each, Readers())}
        shown = {each.old_hash for each in ledger.diff(".") if each.diff}
        assert owed <= {each.birth for each, hash in self.hashes.items() if hash in shown}


class TwoAuthors(OneAuthor):
    authors = (ANN, BOB)
    choices = (Readers(), Readers(by=[ANN]), Readers(by=[BOB]))

    @invariant()
    def two_readers_means_each_of_them(self):
        self.look()
        two, texts = Readers(at_least=2), [each for _, each in self.places()]
        for text, chunk in zip(texts, self.branch.call("chunks", readers=two), strict=True):
            by_each = all(self.is_read(text, Readers(by=[author])) for author in self.authors)
            assert chunk.read == by_each


def test_one_authors_marks_keep_to_the_rules():
    run_seeded(OneAuthor, examples=4)


def test_two_authors_marks_keep_to_the_rules():
    run_seeded(TwoAuthors, examples=5)


# What a seed tries changes with Hypothesis and with the rules, so these steps are always taken.
STEPS = {
    "undone after its review": ("review_an_edit_and_turn_over_its_old_text", 0, "value", 0),
    "read after its review": ("review_an_edit_and_turn_over_its_old_text", 1, "value", 1),
    "renamed and edited": ("edit", 0, "name and value"),
    "edited in a renamed file": ("rename_a_file", 2, "value"),
    "a second read refused": ("a_refused_mark_warns", 0, 1, None, True),
    "a second review refused": ("a_refused_mark_warns", 0, 1, "main", True),
}


@pytest.mark.parametrize("case", STEPS)
def test_a_step_that_is_easy_to_get_wrong(case, request):
    machine, (step, *arguments) = TwoAuthors(), STEPS[case]
    request.addfinalizer(machine.teardown)
    machine.start(0)
    getattr(machine, step)(*arguments)
    machine.holds()


def test_code_reviewed_under_its_files_new_name_is_still_missed_when_it_goes(request):
    machine = OneAuthor()
    request.addfinalizer(machine.teardown)
    machine.start(0)
    machine.edit(0, "value")
    machine.read(0, 0)
    machine.rename_a_file(0, None)
    machine.look()
    machine.review(0, 0)
    machine.delete(0)
    machine.holds()
