"""An agent's `read` marks only what it was handed."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from auwai.adapters import ADAPTERS
from auwai.adapters.adapter import Recipient
from auwai.errors import InputError
from tests.agents.support import function, module, symbols_read
from tests.support import AUWAI, chunk

IN_A_SHELL = {"CLAUDECODE": "1"}


def agent(project, max_bytes=2000, **options):
    return project.ledger(
        agent=True, recipient=Recipient(max_bytes), **{"session": "bot"} | options
    )


def to_the_end(ledger, *targets, **options):
    """Every piece that is handed out."""
    handed = []
    for _ in range(100):
        result = ledger.read(*targets, **options)
        handed += result.handed
        if not result.left:
            return handed
        assert "repeat" in result.hint
    raise AssertionError("it never ends")


def test_it_hands_out_one_result_and_marks_that(indexed):
    with agent(indexed) as ledger:
        result = ledger.read(".")
        assert [each.text for each in result.handed] == [function("a0")[:-1], function("a1")[:-1]]
        assert (result.chunks, result.left, symbols_read(indexed)) == (2, 7, "a0 a1")
        rest = " ".join(each.symbol for each in to_the_end(ledger, "."))
        assert rest == "a2 a3 a4 a5 b0 b1 b2"
        assert ledger.read(".").hint == "All of it was already read under your name."
    assert {each.read_count for each in indexed.call("chunks")} == {1}
    indexed.assert_verified()


def test_what_it_was_shown_is_not_handed_out_again_unless_it_changed(indexed):
    with agent(indexed) as ledger:
        ledger.show("a.py")
        indexed.write("a.py", "import os\n\n\n" + module("a", 6).replace("a3 step 1", "edited"))
        result = ledger.read("a.py")
    assert [each.symbol for each in result.handed] == ["", "a3"]
    assert (result.chunks, result.left, result.changed) == (7, 0, 0)


def test_what_others_were_shown_or_have_read_does_not_count_for_it(indexed, monkeypatch):
    indexed.call("show", "a.py")
    with agent(indexed, session="other") as other:
        other.show("a.py")
    with agent(indexed, session=None) as ledger:
        assert len(to_the_end(ledger, "a.py")) == 6
    for author in ("ann@example.com", "bo@example.com"):
        monkeypatch.setenv("AUWAI_AUTHOR", author)
        with agent(indexed) as ledger:
            to_the_end(ledger, "src")
    assert {each.read_count for each in indexed.call("chunks", "src")} == {2}


def test_an_id_or_a_glimpse_is_not_enough(indexed):
    first, *_ = indexed.call("chunks")
    with agent(indexed) as ledger:
        ledger.show("a.py:1-2")
        assert [each.text for each in ledger.read(first.id).handed] == [function("a0")[:-1]]


def test_a_range_is_handed_out_and_counted_alone(indexed):
    with agent(indexed) as ledger:
        result = ledger.read("a.py:2-3", "a.py:9-15")
        lines = [(each.start_line, each.end_line) for each in result.handed]
        assert lines == [(2, 3), (9, 10), (13, 15)]
        assert (result.chunks, result.partial, result.left, symbols_read(indexed)) == (2, 2, 0, "")
        ledger.show("a.py:4-8")
        assert [each.text for each in ledger.read("a.py:4-8", "a.py:1-1").handed] == [
            "def a0(value):"
        ]
    assert symbols_read(indexed) == "a0"


def test_a_long_text_counts_with_its_last_part(indexed):
    indexed.write("long.py", text := "x = '" + "ab" * 3000 + "'")
    with agent(indexed) as ledger:
        first = ledger.read("long.py")
        assert (first.chunks, first.left) == (0, 1)
        assert "".join(each.text for each in first.handed + to_the_end(ledger, "long.py")) == text
    assert indexed.call("status", "long.py").percent == 100


def test_a_change_is_handed_out_the_same_way(indexed):
    indexed.write("a.py", re.sub("a[14] step 1", "edited", module("a", 6)))
    indexed.write("new.py", module("n", 4))
    with agent(indexed) as ledger:
        ledger.changes("HEAD", "a.py", patch=True)
        first = ledger.read(".", base="HEAD")
        assert {each.path for each in first.handed} == {"new.py"}
        status = ledger.status(base="HEAD")
        assert first.units == status.reviewed_units == 2 + len(first.handed) < status.units
        assert len(first.handed + to_the_end(ledger, ".", base="HEAD")) == 4
        assert ledger.status(base="HEAD").percent == 100
        assert ledger.read(".", base="HEAD", undo=True).units == 6


def test_it_cannot_accept_removals_unseen(indexed):
    indexed.call("read", "a.py")
    indexed.write("a.py", module("a", 5))
    with agent(indexed) as ledger, pytest.raises(InputError, match="--base"):
        ledger.read(removed=True)
    assert indexed.call("status").removed_chunks == 1


def test_code_that_is_not_at_hand_stays_unread(project):
    project.put_chunks(chunk("a"))
    warnings = []
    with agent(project, warn=warnings.append) as ledger:
        assert to_the_end(ledger, "a.py") == []
    assert project.read_ids() == set()
    assert "not at hand" in warnings[0]


@pytest.mark.parametrize("variable", [each.variable for each in ADAPTERS if each.variable])
def test_each_agents_shell_is_known(indexed, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    with indexed.ledger() as ledger:
        assert ledger.max_bytes == (10_000 if "CODEX" in variable else 20_000)
        assert ledger.read("src").handed
    assert indexed.sql("SELECT DISTINCT agent FROM reads") == [(1,)]


def test_in_a_shell_nothing_counts_that_the_shell_would_cut(project):
    project.write("a.py", module("a", 100))
    project.call("index")
    project.run("show", "a.py::a98", "a.py", env=IN_A_SHELL)
    project.run("show", "a.py::a99", env=IN_A_SHELL)
    printed = project.run("read", ".", "--max-bytes", "90000", env=IN_A_SHELL).stdout
    assert 18_000 < len(printed) <= 20_000 and "repeat this `read`" in printed
    assert symbols_read(project).split() == [*re.findall(r"def (\w+)", printed), "a99"]

    project.call("plan")
    printed = project.run("next", "--json", env=IN_A_SHELL).stdout
    assert len(printed) <= 20_000 and json.loads(printed)["more"]


def in_shell(project, script):
    script = script.replace("auwai", shlex.join(AUWAI))
    env = os.environ | IN_A_SHELL
    return subprocess.run(
        script, shell=True, cwd=project.root, env=env, capture_output=True, text=True
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows who reads a pipe")
@pytest.mark.parametrize(
    "sink", ["> /dev/null", "| tail -2", "| cat | head -3", "| cat > /dev/null"]
)
def test_output_that_goes_elsewhere_shows_nothing(indexed, sink):
    indexed.call("plan")
    script = f"auwai show a.py::a0; auwai show src {sink}; auwai read . {sink}; auwai next {sink}"
    warning, error = in_shell(indexed, script).stderr.splitlines()
    assert "no code was handed out" in warning and "may not see it all" in error
    assert symbols_read(indexed) == "a0"
    assert indexed.actions("segment") == []


def test_a_pipe_that_passes_all_on_is_no_obstacle(indexed):
    printed = in_shell(indexed, "auwai read src | cat").stdout
    assert symbols_read(indexed).split() == re.findall(r"def (\w+)", printed) == ["b0", "b1", "b2"]
