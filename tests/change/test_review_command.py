"""`auwai review`, through a real terminal."""

import re

import pytest

from auwai.store import Readers
from tests.change.support import function, module
from tests.change.terminal import Terminal


@pytest.fixture
def review(branch):
    opened = []

    def start(*arguments, **size):
        opened.append(Terminal(branch.root, "review", *arguments, **size))
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


def symbols_left(branch, **options):
    return [symbol for _, _, symbol in branch.left(**options)]


def test_a_change_a_key_at_a_time_and_the_next_sitting(abc, review):
    abc.write("m.py", module("a", "c", "d", a=2, c=2).replace("save_d", "other"))
    sitting = review("--base", "main")
    assert "4 units to go" in sitting.screen and "(1/4) Accept?" in sitting.screen
    assert "    3 -    a_b = a_a + 1\n    3 +    a_b = a_a + 2\n" in sitting.screen
    assert b"\x1b[7m2" in sitting.raw  # the word that changed stands out
    assert "the first" in sitting.press("b")
    assert "record a finding" in sitting.press("?")
    assert "(1/4)" in sitting.press("\r") and "(1/4)" in sitting.press("yy")
    assert "skipped" in sitting.press("n") and "(2/4)" in sitting.screen
    sitting.press("y")
    sitting.press("y")
    assert len(abc.left()) == 2
    assert "(3/4) Marked as reviewed" in sitting.press("b")
    assert "undone" in sitting.press("u")
    assert "Marked 1 unit as reviewed; 3 left" in sitting.press("q")
    assert sitting.process.returncode == 0

    sitting = review("--base", "main")
    screens = [sitting.screen, sitting.press("y"), sitting.press("y")]
    assert [re.search(r"m\.py:\S+ (\w)", each)[1] for each in screens] == ["c", "d", "a"]
    assert "nothing is left" in sitting.press("y")
    assert abc.passes()
    assert "Nothing is left" in review("--base", "main").screen


def test_unread_chunks_without_a_base(abc, review):
    abc.call("index")
    abc.call("read", "m.py::a")
    sitting = review()
    assert "2 chunks to go" in sitting.screen and " 9 def b(b_in):" in sitting.screen
    assert b"\x1b[35mdef" in sitting.raw
    sitting.press("f")
    sitting.press("Unchecked.\n")
    assert "Line, 9 to 14" in sitting.press("99\n")
    sitting.press("12\n")
    sitting.press("high\n")
    sitting.press("No check\n")
    sitting.press("r")
    sitting.press("Or is it?\n")
    [f] = abc.call("findings")
    assert (f.line, f.severity, f.title, f.text) == (12, "high", "No check", "Unchecked.")
    assert [each.text for each in f.comments] == ["Or is it?"]
    sitting.press("y")
    abc.replace("m.py", "check_c", "unseen")
    assert "changed meanwhile" in sitting.press("y") and "unseen" in sitting.screen
    assert "Marked 1 chunk as read; 1 left" in sitting.press("\x03")
    assert abc.read_symbols() == {"a", "b"}


def test_what_is_below_the_screen_cannot_be_accepted(abc, review):
    abc.write("n.txt", "".join(f"line {n}\n" for n in range(20)) + "x" * 900 + "END\n")
    sitting = review("--base", "main", rows=12, columns=60)
    assert "line 6\n" in sitting.screen and "line 7" not in sitting.screen
    assert "14 more lines" in sitting.screen
    while "END" not in sitting.press("y"):
        assert "Accept" not in sitting.screen and sitting.screen.count("\n") <= 10
        assert not abc.passes()
    assert not abc.passes()
    sitting.press("y")
    assert abc.passes()


def test_only_the_text_and_the_place_that_were_shown_are_accepted(abc, review):
    abc.write("m.py", module("n", "a", "b", "c"))
    sitting = review("--base", "main")
    abc.replace("m.py", "check_n", "unseen")
    assert "changed meanwhile" in sitting.press("y") and "unseen" in sitting.screen
    abc.write("m.py", module("a", "b", "c", "n").replace("check_n", "unseen"))
    assert "changed meanwhile" in sitting.press("y") and "m.py:25-30" in sitting.screen
    assert not abc.passes()
    sitting.press("y")
    assert abc.passes()


def test_the_whole_function_is_context_and_earns_nothing(branch, review, monkeypatch):
    body = "".join(f"    step_{n}(value_{n}, other_{n})\n" for n in range(400))
    branch.start({"m.py": f"def long():\n{body}"}).replace("m.py", "step_200(", "first(")
    branch.review()
    branch.replace("m.py", "step_201(", "second(")
    monkeypatch.setenv("AUWAI_AUTHOR", "lead")
    sitting = review("--base", "main", "--human")
    assert "def long" not in sitting.screen and "step_200" not in sitting.screen
    assert "def long" in sitting.press("w") and "step_40(" in sitting.press(" ")
    assert "Accept?" in sitting.press("x")
    sitting.press("y")
    assert branch.passes() and not branch.passes(readers=Readers(by=["lead"]))


def test_findings_on_a_removal_and_on_lines_that_shift(abc, review):
    abc.write("m.py", module("b", "c", b=2))
    sitting = review("--base", "main")
    for keys in ("f", "\n", "f", "Still called.\n", "\n", "\n", "n", "f", "Unchecked.\n", "4\n"):
        sitting.press(keys)
    sitting.press("\n")
    abc.replace("m.py", "def b", "import os\n\n\ndef b")
    sitting.press("\n")
    found = {f.text: (f.symbol, f.line, f.unit) for f in abc.call("findings")}
    assert found == {"Still called.": ("a", 1, "removed"), "Unchecked.": ("b", 7, None)}


@pytest.mark.parametrize("base", [(), ("--base", "main")], ids=["chunks", "units"])
def test_a_second_reader_skips_their_own_and_undoes_only_theirs(branch, review, monkeypatch, base):
    def mark(author, target):
        monkeypatch.setenv("AUWAI_AUTHOR", author)
        branch.review(target)

    branch.start({}).write("m.py", module("a", "b", "c"))
    mark("ann", "m.py::b")
    mark("bob", "m.py::a")
    sitting = review(*base, "--readers", "2")
    assert "(1/2)" in sitting.screen and "def b" in sitting.screen
    for key in "ybuq":
        sitting.press(key)
    assert symbols_left(branch, readers=Readers(by=["ann"])) == ["a", "c"]
    assert symbols_left(branch, readers=Readers(by=["bob"])) == ["b", "c"]
    read = branch.call("chunks", readers=Readers(by=["bob"]))
    assert [each.symbol for each in read if each.read] == ["a"]
    assert branch.read_symbols() == {"a", "b"}


def test_control_characters_stay_text(abc, review):
    odd = "\x1b]0;title\x07\x1b[2J\x9b\u202e\r\x08"
    abc.replace("m.py", "check_a(a_b)", f"check_a(a_b, '{odd}')")
    abc.write("n\x1b[2J.py", function("n") + f"    # {odd}\n")
    sitting = review("--base", "main")
    screens = [sitting.screen, sitting.press("w"), sitting.press("y")]
    assert all(r"\x1b]0;title\x07\x1b[2J\x9b\u202e\r\x08" in each for each in screens)
    assert not re.search("\x1b(?!\\[\\d+m)|[\x07\x08\x9b\u202e]", sitting.raw.decode())


def test_it_refuses_without_a_terminal(abc):
    abc.write("n.py", function("n"))
    done = abc.run("review", "--base", "main", input="y\n", code=1)
    assert "needs a person at a terminal" in done.stderr and "plan --base main" in done.stderr
    assert not abc.passes()


def test_files_callers_and_the_editor(branch, review, monkeypatch):
    branch.start({}).put(
        {"a_test.py": function("t"), "m.py": module("a", "b"), "n.py": module("c", "d")}
    )
    branch.replace("m.py", "check_b(", "c(")
    branch.replace("m.py", "def a", "from n import c\n\n\ndef a")
    monkeypatch.setenv("EDITOR", "sh -c 'echo editing $0 $1'")
    sitting = review("--base", "main")
    assert re.findall(r"\d (\S+) (\d)", sitting.press("l")) == [
        ("m.py", "3"),
        ("n.py", "2"),
        ("a_test.py", "1"),
    ]
    assert "def c" in sitting.press("2\n") and "def d" not in sitting.screen
    assert "unread m.py:15 b" in sitting.press("c")
    assert f"editing +1 {branch.root}/n.py" in sitting.press("e")
    assert "def d" in sitting.press("a") and "(1-2/6) Accept?" in sitting.screen
    assert "from n import" in sitting.press("y")
    assert symbols_left(branch) == ["t", "", "a", "b"]
