"""The real indexer and real git against a model of what was shown and read.

The model knows nothing of chunks or anchors. It follows each function from its birth, through
copies, moves and renames, which is what the ledger has to work out from the text alone.
"""

import tempfile
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from auwai.errors import TargetError
from auwai.store import Readers
from tests.models import ANN, run_seeded
from tests.support import Project

picks = st.integers(0, 30)
paths = st.sampled_from(["a.py", "b.py", "lib/a.py", "lib/c.py"])
sessions = st.sampled_from(["ann", "bob"])
DAMAGE = {
    "touch": lambda text: text,
    "blank line": lambda text: text + b"\n",
    "cut": lambda text: text[: len(text) // 2],
    "empty": lambda text: b"",
    "delete": None,
}


@dataclass(frozen=True)
class Function:
    name: str
    value: int
    serial: int  # kept by a move or a rename; an edit or a copy makes another function

    @property
    def text(self):
        return f"def {self.name}():\n    return {self.value}"


def pick(items, number):
    return list(items)[number % len(items)]


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name) / "work")
        self.numbers = count()
        self.tree, self.other_branch = {}, None
        self.read_texts = set()  # may count as read, at most
        self.read_functions = set()  # must count as read, unless their text was ever copied
        self.read_places = set()
        self.copied = set()
        self.shown = {}  # (session, path): the texts that it was shown there

    def teardown(self):
        self.folder.cleanup()

    def new(self, name=None):
        number = next(self.numbers)
        return Function(name or f"f{number}", number, number)

    def put(self, path, functions):
        if functions:
            self.tree[path] = functions
            self.project.write(path, "\n\n\n".join(each.text for each in functions) + "\n")
        else:
            del self.tree[path]
            (self.project.root / path).unlink()

    def choose(self, file, number):
        path = pick(sorted(self.tree), file)
        return path, number % len(self.tree[path])

    @initialize()
    def start(self):
        self.put("a.py", [self.new(), self.new()])
        self.put("b.py", [self.new()])
        self.project.commit()
        self.project.git("branch", "other")
        self.other_branch, self.branches = dict(self.tree), ["main", "other"]
        self.project.call("index")
        self.read(0, "ann")

    @rule(file=picks, number=picks, rename=st.booleans())
    def edit(self, file, number, rename=False):
        path, at = self.choose(file, number)
        functions = list(self.tree[path])
        functions[at] = self.new(None if rename else functions[at].name)
        self.put(path, functions)

    @rule(path=paths)
    def insert(self, path):
        self.put(path, [self.new(), *self.tree.get(path, [])])

    @rule(file=picks, number=picks, to=paths, above=st.booleans())
    def copy(self, file, number, to, above):
        path, at = self.choose(file, number)
        copy, there = replace(self.tree[path][at], serial=next(self.numbers)), self.tree.get(to, [])
        self.copied.add(copy.text)
        self.put(to, [copy, *there] if above else [*there, copy])

    @precondition(lambda self: sum(map(len, self.tree.values())) > 1)
    @rule(file=picks, number=picks, to=st.none() | paths)
    def move_or_delete(self, file, number, to):
        path, at = self.choose(file, number)
        functions = list(self.tree[path])
        moved = functions.pop(at)
        self.put(path, functions)
        if to:
            self.put(to, [*self.tree.get(to, []), moved])

    @rule(file=picks, to=paths)
    def rename(self, file, to):
        path = pick(sorted(self.tree), file)
        if to not in self.tree:
            self.project.call("catch_up", None)
            before = [each.read for each in self.project.call("chunks", path)]
            self.project.git("add", "--all")
            (self.project.root / to).parent.mkdir(exist_ok=True)
            self.project.git("mv", path, to)
            self.tree[to] = self.tree.pop(path)
            after = [each.chunk.read for each in self.show_to("nobody", to)]
            assert all(now for then, now in zip(before, after, strict=True) if then)

    @rule()
    def switch_branch(self):
        self.project.commit()
        self.branches.reverse()
        self.project.git("switch", self.branches[0])
        self.tree, self.other_branch = self.other_branch, self.tree

    @rule(how=st.sampled_from(sorted(DAMAGE)))
    def damage_the_export(self, how):
        export = self.project.folder / "chunks.jsonl"
        if DAMAGE[how] is None:
            export.unlink(missing_ok=True)
        elif export.exists():
            export.write_bytes(DAMAGE[how](export.read_bytes()))

    def show_to(self, session, path):
        return self.project.call("show", path, session=session)

    @rule(file=picks, session=sessions)
    def show(self, file, session):
        path = pick(sorted(self.tree), file)
        texts = [each.text for each in self.tree[path]]
        assert [each.text for each in self.show_to(session, path)] == texts
        self.shown.setdefault((session, path), []).append(texts)

    @rule(file=picks, session=sessions)
    def read(self, file, session):
        path = pick(sorted(self.tree), file)
        views = self.shown.get((session, path))
        if not views and any(who == session and old not in self.tree for who, old in self.shown):
            # It may be taken for a file that was shown and is gone, so look at it first.
            self.show(file, session)
        seen = [f for f in self.tree[path] if not views or any(f.text in view for view in views)]
        warnings = []
        with self.project.ledger(session=session, warn=warnings.append) as ledger:
            assert ledger.read(path).chunks == len(seen)
        if {each.text for each in self.tree[path] if each not in seen} - self.read_texts:
            assert any(path in each for each in warnings)
        self.read_texts |= {each.text for each in seen}
        self.read_functions |= set(seen)
        self.read_places |= {(path, each) for each in seen}

    @rule(file=picks, number=picks, session=sessions)
    def edit_behind_a_readers_back(self, file, number, session):
        self.show(file, session)
        self.edit(file, number)
        self.read(file, session)

    @precondition(lambda self: self.shown)
    @rule(number=picks, function=picks)
    def record_by_a_line_that_was_shown(self, number, function):
        session, path = pick(sorted(self.shown), number)
        view = self.shown[session, path][-1]
        at = function % len(view)
        now = [each.text for each in self.tree.get(path, [])]
        try:
            self.project.call("record", f"{path}:{4 * at + 2}", "a note", session=session)
        except TargetError:
            assert now[at : at + 1] != [view[at]]
        else:
            assert now[at] == view[at]

    @rule()
    def a_refresh_equals_a_fresh_index(self):
        self.project.call("refresh")
        self.project.assert_verified()
        exports = [self.project.folder / name for name in ("chunks.jsonl", "files.json")]

        def state():
            chunks, listing = (path.read_bytes() for path in exports)
            return chunks, listing.partition(b'"files"')[2], self.project.call("findings")

        refreshed = state()
        self.project.call("index")
        assert state() == refreshed

    @precondition(lambda self: self.tree)
    @rule()
    def the_gate_agrees(self):
        status = self.project.call("status", refresh=True)
        assert status == self.project.call("status", refresh=True, readers=Readers(by=[ANN]))
        functions = [each for path in sorted(self.tree) for each in self.tree[path]]
        chunks = self.project.call("chunks")
        assert [each.symbol for each in chunks] == [each.name for each in functions]
        for function, chunk in zip(functions, chunks, strict=True):
            if function.text not in self.copied:
                assert chunk.read == (function in self.read_functions)
            elif function not in self.read_functions and self.is_beside_its_original(function):
                assert not chunk.read
        assert (status.percent == 100) == all(each.read for each in chunks)

    def is_beside_its_original(self, copy):
        """Whether all that was read of its text is still where it was read, in other files."""
        places = {(path, f) for path, f in self.read_places if f.text == copy.text}
        return all(
            f in self.tree.get(path, []) and copy not in self.tree[path] for path, f in places
        )

    @invariant()
    def changed_or_unseen_text_is_never_read(self):
        for chunk in self.project.call("chunks") if self.tree else ():
            if chunk.read:
                lines = (self.project.root / chunk.path).read_text().split("\n")
                assert "\n".join(lines[chunk.start_line - 1 : chunk.end_line]) in self.read_texts


def test_the_ledger_keeps_to_the_rules():
    run_seeded(Machine, examples=12)
