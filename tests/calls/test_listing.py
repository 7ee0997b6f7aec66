import pytest

from auwai.errors import InputError
from auwai.store import Call, Readers
from tests.calls.support import ends, indexed
from tests.support import chunk

SHOP = """
    --- checks.py
    def valid(amount):
        return True
    --- pay.py
    from checks import valid as ok


    def pay(amount):
        é = ok(amount)
    --- notes.rb
    def note = 1
"""


def test_a_row_names_the_other_end_and_the_place_of_the_call(project):
    indexed(project, SHOP)
    project.call("read", "pay.py")
    call = {"call_path": "pay.py", "line": 5, "column": 9, "name": "ok", "certain": True}
    assert project.call("callers", "valid") == [
        Call("pay.py", "pay", 4, **call, read=True, target="valid")
    ]
    assert project.call("callees", "pay.py::pay") == [
        Call("checks.py", "valid", 1, **call, read=False, target="pay")
    ]
    assert not project.call("callers", "valid", readers=Readers(by=["nobody"]))[0].read


def test_in_a_change_a_unit_is_a_target_and_is_read_once_reviewed(project):
    indexed(project, SHOP)
    project.write("checks.py", "def valid(amount):\n    return amount > 0\n")
    [unit] = project.call("changes", "HEAD")
    assert ends(project.call("callers", unit.id, base="HEAD")) == ["pay.py::pay"]
    assert not project.call("callees", "pay.py::pay", base="HEAD")[0].read
    project.call("read", unit.id, base="HEAD")
    assert project.call("callees", "pay.py::pay", base="HEAD")[0].read


def test_another_language_is_not_known(project):
    indexed(project, SHOP)
    done = project.run("callers", "notes.rb", "--json", code=1)
    assert "calls are not known for ruby" in done.stderr
    assert "calls_unknown" in done.stderr


def test_another_producers_index_is_not_known(project):
    project.put_chunks(chunk("f"))
    with pytest.raises(InputError, match="calls are not known"):
        project.call("callees", "a.py")


def test_show_ends_with_the_nearest_of_both(project):
    indexed(project, SHOP)
    project.write("main.py", "import pay\n\npay.pay(1)\npay.pay(2)\n")
    project.call("index")
    project.call("read", "valid")
    assert project.run("show", "pay.py::pay").stdout.splitlines()[-2:] == [
        "called by  unread  main.py:3    (top level)",
        "calls      read    checks.py:1  valid",
    ]
    for target in ("pay.py", "notes.rb:1"):
        near = project.call("neighbours", target)
        assert near.callers == near.callees == []


def test_a_variable_that_is_built_on_itself_many_times_is_followed_once(project):
    """Following every way back through these would take for ever."""
    indexed(project, "--- a.py\ndef f():\n    pass\ndef g(x):\n" + "    x = x.a(f())\n" * 200)
    assert len(project.call("callers", "f")) == 200
