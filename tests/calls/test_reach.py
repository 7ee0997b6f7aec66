import pytest

from auwai.store import Readers
from tests.calls.support import indexed

APP = """
    --- a/store.py
    class Base:
        def __init__(self):
            self.rows = []


    class Store(Base):
        def __init__(self):
            self.size = 0

        def save(self):
            return check()

        def drop(self):
            return 0


    def check():
        return check()
    --- b/other.py
    def unused():
        return 1
    --- main.py
    from a.store import Store, check


    def main(unknown):
        check()
        Store().save()
        unknown.drop()
"""
REACHED = ["main", "Store.__init__", "Store", "Base.__init__", "Base", "Store.save", "check"]


@pytest.fixture
def app(project):
    indexed(project, APP)
    return project


def handed(project):
    symbols = []
    while (segment := project.call("next")).segment:
        symbols += (each.symbol for each in segment.chunks)
        project.call("done", segment.segment)
    return symbols


def test_only_what_is_reached_is_listed_and_summed(app):
    app.call("read", "b", "check")
    app.call("record", "unused", "Not here.")
    app.call("record", "check", "Here.")
    chunks = app.call("chunks", entry="main")
    assert [each.symbol for each in chunks] == REACHED
    status = app.call("status", entry="main")
    assert (status.chunks, status.tokens) == (7, sum(each.tokens for each in chunks))
    assert (status.read_chunks, status.read_tokens, status.findings) == (1, chunks[-1].tokens, 1)
    assert app.call("status", "a", entry="main").chunks == 6
    assert app.call("status", entry="main", readers=Readers(by=["nobody"])).read_chunks == 0
    rows = app.call("map", entry="main")
    assert [(row.path, row.chunks, row.findings) for row in rows] == [
        ("", 7, 1),
        ("a", 6, 1),
        ("a/store.py", 6, 1),
        ("main.py", 1, 0),
    ]


def test_the_gate_goes_by_it_and_says_what_is_only_possible(app):
    app.call("read", "check")
    app.run("status", "--from", "check", "--fail-under", "100")
    done = app.run("status", "--from", "check", "--from", "main", "--fail-under", "100", code=1)
    assert "1 definition, such as a/store.py::Store.drop" in done.stderr


@pytest.mark.parametrize("budget", [12, 20_000])
def test_a_plan_reads_just_that_callers_first(app, budget):
    app.call("plan", budget=budget, entry="main.py:5")
    assert handed(app) == REACHED
    assert app.call("status", entry="main").percent == 100
    app.write("main.py", "from b.other import unused\n\n\ndef main():\n    unused()\n")
    assert handed(app) == ["main", "unused"]
    app.call("rebuild")
    app.assert_verified()


def test_with_a_base_it_takes_the_units_that_are_reached(app):
    app.write("b/other.py", "def unused():\n    return 2\n")
    app.write("a/store.py", (app.root / "a/store.py").read_text().replace("size = 0", "size = 1"))
    assert app.call("status", base="HEAD", entry="main").units == 1
    app.call("plan", base="HEAD", entry="main")
    assert handed(app) == ["Store.__init__"]


def test_a_sitting_takes_the_same_way(app):
    with app.ledger() as ledger:
        sitting = ledger.sitting(entry="main")
        assert [sitting.show(id).symbol for id in sitting.queue] == REACHED
