"""Calls follow the source, however the ledger came to know it."""

import random
import shutil

import pytest

from auwai.calls import asking, words
from tests.calls.support import ends, indexed
from tests.support import Project

FILES = ("a.py", "b.py", "p/__init__.py", "p/c.py", "one.c", "two.c")
NAMES = ("f", "g", "h", "k")


def python(chance):
    def call():
        return chance.choice(("{}()", "b.{}()", "x.{}()", "K().{}()", "print({})")).format(name())

    def name():
        return chance.choice(NAMES)

    module = chance.choice(("a", "b", "p", "p.c"))
    parts = [
        "import b\n",
        f"from {module} import {chance.choice(('*', 'K', name(), f'{name()} as {name()}'))}\n",
        f"class K:\n    def {name()}(self):\n        self.{name()}()\n",
        *(f"def {each}(x):\n    {call()}\n    {call()}\n" for each in NAMES),
    ]
    return "\n".join(part for part in parts if chance.random() < 0.6)


def c(chance):
    return "".join(
        f"{chance.choice(('', 'static '))}int {name}(void)\n{{\n\t{chance.choice(NAMES)}();\n}}\n"
        for name in chance.sample(NAMES, 2)
    )


def edit(project, chance):
    path = chance.choice(FILES)
    twins = [each for each in FILES if each[-1] == path[-1] and (project.root / each).exists()]
    if twins and chance.random() < 0.3:
        old = project.root / chance.choice(twins)
        text = old.read_bytes()
        old.unlink()
        if chance.random() < 0.5:
            project.write(path, text)
    else:
        project.write(path, (python if path.endswith("py") else c)(chance))


def calls(project):
    with project.ledger() as ledger:
        ledger.callers(".")  # which must take in the edits by itself
        found = ledger.callees(".")
        ends = {(each.path, each.symbol): each.id for each in ledger.chunks() if each.symbol}
        incoming = {
            (call.call_path, call.line, call.column, *end, call.certain)
            for end, id in ends.items()
            for call in ledger.callers(id)
        }
    assert incoming == {(c.call_path, c.line, c.column, c.path, c.symbol, c.certain) for c in found}
    return found


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_they_are_those_of_a_full_index(project, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(words, "_LEAST_WASTE", 0)
    chance, seen = random.Random(seed), 0
    project.write("keep.py", "def keep():\n    pass\n")
    project.call("index")
    for step in range(5):
        for _ in range(4):
            edit(project, chance)
            if chance.random() < 0.5:
                project.call(*chance.choice((["refresh"], ["callers", "keep"])))
        fresh = Project(tmp_path / str(step))
        ignore = shutil.ignore_patterns(".auwai")
        shutil.copytree(project.root, fresh.root, ignore=ignore, dirs_exist_ok=True)
        fresh.call("index")
        found = calls(project)
        assert found == fresh.call("callees", ".")
        seen += len(found)
    assert seen > 10


def test_in_a_large_tree_a_new_caller_is_found(project, monkeypatch):
    monkeypatch.setattr(asking, "_FEW_FILES", 1)
    indexed(project, "--- a.py\ndef f():\n    pass\n--- b.py\nimport a\ndef g():\n    a.f()\n")
    project.write("c.py", "import a\ndef h():\n    a.f()\n")
    assert ends(project.call("callers", "a.py::f")) == ["b.py::g", "c.py::h"]


def test_a_quick_answer_follows_the_files_that_it_rests_on(project):
    indexed(project, "--- a.py\ndef f():\n    pass\n--- b.py\nimport a\ndef g():\n    a.f()\n")
    project.write("b.py", "import a\ndef h():\n    a.f()\n")
    assert ends(project.call("neighbours", "a.py::f").callers) == ["b.py::h"]
