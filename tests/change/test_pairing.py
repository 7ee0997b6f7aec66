"""Which units a change is made of, and what is said about them."""

import pytest

from tests.change.support import function, module, prose


def test_a_diff_carries_the_symbol_and_the_lines_of_the_files(abc):
    abc.write("m.py", module("n", "a", "b", "c", c=2))
    added, modified = abc.units(patch=True)
    assert (added.kind, added.old_path, added.start_line, added.end_line) == ("added", None, 1, 6)
    assert (modified.old_start_line, modified.start_line) == (17, 25)
    assert modified.text.startswith("@@ -17,6 +25,6 @@ c\n def c(c_in):\n")


def test_a_renamed_function_is_one_small_diff(abc):
    abc.replace("m.py", "def b(", "def better(")
    abc.replace("m.py", "b_a + 1", "b_a + 2")
    (unit,) = abc.units()
    assert (unit.kind, unit.old_symbol, unit.symbol, unit.note) == (
        "modified",
        "b",
        "better",
        "was b",
    )
    assert len(abc.lines_left()) == 4


def test_a_function_that_moved_to_another_file_is_one_small_diff(branch):
    branch.start({"m.py": module(*"abc"), "n.py": module(*"xyz")})
    branch.put({"m.py": module(*"ac"), "n.py": module(*"xybz", b=2)})
    (unit,) = branch.units()
    assert (unit.old_path, unit.path, unit.note) == ("m.py", "n.py", "moved from m.py:9")
    assert branch.lines_left() == ["-    b_b = b_a + 1", "+    b_b = b_a + 2"]


def test_an_unrelated_function_in_the_same_place_is_no_successor(abc):
    abc.replace("m.py", function("b"), "def other():\n    raise Stop\n")
    assert abc.left() == [("removed", "m.py", "b"), ("added", "m.py", "other")]


def test_plain_text_whose_cuts_shifted_is_one_small_diff(branch):
    branch.start({"notes.txt": prose(600)}).call("index")
    before = [chunk.start_line for chunk in branch.call("chunks")]
    line = prose(600).splitlines(keepends=True)[before[1] - 1]
    branch.replace("notes.txt", line, "Other words.\n")
    assert branch.lines_left() == [f"-{line[:-1]}", "+Other words."]
    assert [chunk.start_line for chunk in branch.call("chunks")] != before


def test_a_renamed_file_is_one_unit_and_its_edits(abc):
    abc.put({"m.py": None, "lib/n.py": module("a", "b", "c")})
    (unit,) = abc.units()
    assert (unit.kind, unit.old_path, unit.path) == ("moved", "m.py", "lib/n.py")
    abc.write("lib/n.py", module("a", "b", "c", b=2))
    assert abc.left() == [("moved", "lib/n.py", ""), ("modified", "lib/n.py", "b")]


def test_a_deleted_file_is_named_by_its_path(abc):
    abc.put({"m.py": None})
    assert [kind for kind, _, _ in abc.left(path="m.py")] == ["removed"] * 3
    assert abc.review("m.py").units == 3


def test_a_finding_on_a_removal_is_stale_when_the_code_returns(abc):
    abc.write("m.py", module("a", "c"))
    (unit,) = abc.units()
    assert "--base" in abc.run("record", unit.id, "Callers still need it.", code=1).stderr
    found = abc.call("record", unit.id, "Callers still need it.", base="main")
    assert (found.unit, found.symbol, found.line, found.stale) == ("removed", "b", 9, False)
    assert [each.id for each in abc.call("findings", base="main")] == [found.id]
    abc.write("m.py", module("a", "b", "c"))
    assert [each.stale for each in abc.call("findings")] == [True]


def test_a_finding_on_a_unit_goes_on_its_first_edit_or_its_file(abc):
    abc.put({"m.py": module("a", "b", "c", b=2), "a.bin": b"\0\1" * 9})
    found = [abc.call("record", unit.id, "Why?", base="main") for unit in abc.units()]
    assert [(f.path, f.unit, f.stale) for f in found] == [
        ("a.bin", "file", False),
        ("m.py", None, False),
    ]
    assert found[1].line == 11


def test_findings_and_the_map_of_a_change(branch):
    branch.start({"lib/m.py": module(*"abc"), "lib/same.py": module("s"), "n.py": module("n")})
    branch.call("index")
    for symbol in "ab":
        branch.call("record", f"lib/m.py::{symbol}", f"Earlier, on {symbol}.")
    branch.put({"lib/m.py": module(*"abc", b=2, c=2), "n.py": None})
    branch.call("record", "lib/m.py::c", "New.")
    branch.review("n.py", "lib/m.py::c")
    assert {f.text for f in branch.call("findings", base="main")} == {"Earlier, on b.", "New."}
    assert branch.call("findings", "n.py", base="main") == []
    rows = branch.call("map", base="main")
    assert [(r.path, r.chunks, r.read_chunks, r.findings, r.stale_findings) for r in rows] == [
        ("", 3, 2, 2, 1),
        ("lib", 2, 1, 2, 1),
        ("lib/m.py", 2, 1, 2, 1),
        ("n.py", 1, 1, 0, 0),
    ]
    status = branch.call("status", "lib", base="main")
    assert (status.units, status.reviewed_units, status.lines, status.reviewed_lines) == (
        2,
        1,
        4,
        2,
    )


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda text: text.rstrip("\n"), ["+(no line end after the last line)"]),
        (lambda text: text.replace("\n", "\r\n", 1), ["-def a(a_in):", "+def a(a_in):\r"]),
    ],
)
def test_a_files_own_unit_shows_no_other_units_edit(abc, spoil, expected):
    abc.write("m.py", spoil(module("a", "b", "c", b=2)))
    patches = {unit.kind: unit.text.split("\n") for unit in abc.units(patch=True)}
    assert [line for line in patches["file"] if line[:1] in ("+", "-")] == expected
    assert "+    b_b = b_a + 2" in patches["modified"]
