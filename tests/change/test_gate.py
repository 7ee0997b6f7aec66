"""What a change might do to get past the gate."""

import os
import sys

import pytest

from auwai.errors import TargetError
from tests.change.support import Branch, function, module
from tests.indexer.notebooks import code, notebook

GUARD = "    def allowed(self, user):\n        return user.is_admin\n\n"
VIEWS = f"class Admin(View):\n{GUARD}    def handle(self, request):\n        return request.run()\n"


def notes(branch):
    return {(unit.path, unit.note) for unit in branch.units() if unit.kind == "file"}


def test_an_empty_change_passes(abc):
    status = abc.call("status", base="main")
    assert (status.units, status.percent) == (0, 100)
    assert abc.review(".").units == 0


def test_a_plain_read_never_stands_in_for_the_review_of_a_deleted_check(branch):
    branch.start({"views.py": VIEWS, "m.py": module("a")}).read_all()
    branch.replace("views.py", GUARD, "")
    branch.write("m.py", module("a", "b", a=2))
    branch.read_all()
    assert branch.call("status", refresh=True).percent == 100
    assert branch.left() == [
        ("modified", "m.py", "a"),
        ("added", "m.py", "b"),
        ("removed", "views.py", "Admin.allowed"),
    ]
    assert "-        return user.is_admin" in branch.lines_left()
    branch.review("m.py")
    assert not branch.passes()
    branch.review("views.py")
    assert branch.passes()


def test_reverting_a_reviewed_fix_needs_a_review(abc):
    abc.read_all()
    abc.write("m.py", module("a", "b", "c", b=2))
    abc.review()
    abc.git("branch", "--force", "main", abc.commit("the fix"))
    abc.write("m.py", module("a", "b", "c"))
    assert abc.read_symbols() == {"a", "b", "c"}
    assert abc.lines_left() == ["-    b_b = b_a + 2", "+    b_b = b_a + 1"]


@pytest.mark.parametrize(
    "faulty",
    [module("a", "b", "c", b=2), module(*"abcn"), module("a", "c")],
    ids=["edit", "add", "cut"],
)
def test_a_reviewed_step_that_was_reverted_needs_a_new_review(abc, faulty):
    for text in (faulty, module("a", "b", "c")):
        abc.write("m.py", text)
        abc.review()
        abc.git("branch", "--force", "main", abc.commit())
    abc.write("m.py", faulty)
    assert len(abc.left()) == 1
    abc.review()
    assert abc.passes()


@pytest.mark.parametrize("merged", [0, 1, 2], ids=["neither", "the first", "both"])
def test_a_reviewed_text_cannot_come_back_to_override_its_fix(abc, merged):
    for value in (1, 2):
        abc.write("m.py", module(*"abcn", n=value))
        abc.review()
        if value <= merged:
            abc.git("branch", "--force", "main", abc.commit())
    abc.write("m.py", f"{module(*'abcn', n=2)}\n\n{function('n')}")
    assert "+def n(n_in):" in abc.lines_left()
    abc.review(".")
    assert abc.passes()


@pytest.mark.parametrize("steps", [("abc", "abcn", "abcnn"), ("abbc", "abc", "ac")], ids=repr)
def test_the_review_of_one_copy_is_not_that_of_the_next(branch, steps):
    branch.start({"m.py": module(*steps[0])})
    for names in steps[1:]:
        branch.write("m.py", module(*names))
        assert len(branch.lines_left()) == 6
        branch.review(".")
        assert branch.passes()
        branch.git("branch", "--force", "main", branch.commit())


def test_swapping_two_functions_is_a_move(abc):
    abc.write("m.py", module("b", "a", "c"))
    assert {kind for kind, _, _ in abc.left()} == {"moved"}


def test_one_unit_in_thousands_keeps_the_gate_shut(abc):
    abc.write("big.py", module(*(f"f{n}" for n in range(400))))
    abc.review()
    abc.write("x", "")
    assert not abc.passes()


@pytest.mark.parametrize(
    "loosening",
    [
        {"m.py": "# @generated\n" + module("a", "b", "c", b=2)},
        {".auwai/config.toml": '[index]\nexclude = ["m.py"]\n'},
        {".gitattributes": "m.py linguist-generated binary -diff\n"},
        {".gitignore": "m.py\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_change_cannot_take_its_own_code_out_of_sight(abc, loosening):
    abc.write("m.py", module("a", "b", "c", b=2))
    abc.put(loosening)
    abc.git("add", "--force", *loosening)
    lines = abc.lines_left()
    assert "+    b_b = b_a + 2" in lines
    assert "+" + next(iter(loosening.values())).split("\n")[0] in lines
    assert ("modified", "m.py", "b") in abc.left()
    abc.review()
    assert abc.passes()


def test_a_new_file_is_not_believed_to_be_generated(abc):
    abc.write("new.py", "# @generated\n\n" + function("n"))
    assert ("added", "new.py", "n") in abc.left()


def test_the_settings_are_handed_out_as_a_diff(abc):
    abc.write(".auwai/config.toml", '[index]\nexclude = ["m.py"]\n')
    (shown,) = abc.call("show_units", "main", ".")
    assert shown.is_diff and '+exclude = ["m.py"]' in shown.text


def test_what_the_base_leaves_out_is_one_unit_a_file(branch):
    files = {"vendor/v.py": module("a"), "made.py": "# @generated\n" + module("a")}
    branch.start(files).put({name: text + function("b") for name, text in files.items()})
    assert branch.left() == [("file", "made.py", ""), ("file", "vendor/v.py", "")]
    assert branch.lines_left().count("+def b(b_in):") == 2
    branch.review()
    branch.replace("vendor/v.py", "+ 1", "+ 2")
    assert branch.left() == [("file", "vendor/v.py", "")]


def test_moving_code_into_vendor_does_not_hide_its_edit(abc):
    abc.put({"m.py": None, "vendor/m.py": module("a", "b", "c", b=2)})
    assert ("modified", "vendor/m.py", "b") in abc.left()


@pytest.mark.skipif(os.name != "posix", reason="needs modes and symlinks")
def test_modes_symlinks_binaries_and_empty_files(branch):
    os.symlink("m.py", branch.root / "link")
    branch.start({"m.py": module("a"), "a.bin": b"\0\1" * 9, "gone": "", "full.py": "x = 1\n"})
    (branch.root / "m.py").chmod(0o755)
    branch.put({"link": None, "a.bin": b"\0\2" * 9, "gone": None, "new": "", "full.py": ""})
    os.symlink("a.bin", branch.root / "link")
    assert notes(branch) == {
        ("m.py", "made executable"),
        ("link", "changed (symlink), and points to a.bin"),
        ("a.bin", "changed (binary)"),
        ("gone", "deleted, and was empty"),
        ("new", "added, and empty"),
        ("full.py", "emptied"),
    }
    branch.review()
    branch.commit()
    assert branch.passes()
    branch.put({"link": None, "a.bin": b"\0\3" * 9})
    os.symlink("new", branch.root / "link")
    assert branch.left() == [("file", "a.bin", ""), ("file", "link", "")]


def test_a_submodule_is_reviewed_by_its_commit(branch):
    inner = Branch(branch.root / "inner")
    inner.commit()
    branch.start({".gitmodules": '[submodule "inner"]\npath = inner\nurl = ./x\nignore = all\n'})
    at = inner.commit("one")
    assert notes(branch) == {("inner", f"changed (submodule), and is at {at[:12]}")}
    branch.review("inner")
    branch.commit()
    assert branch.passes()
    inner.commit("two")
    assert not branch.passes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\nb\n", "a\r\nb\r\n"),
        ("a\nb\n", "a\nb"),
        ("a\nb\n", "\ufeffa\nb\n"),
        ("a\r\nb\n", "a\nb\r\n"),
        ("a\nb\r\na\nb\n", "a\nb\na\nb\r\n"),
    ],
    ids=repr,
)
def test_line_ends_are_a_unit(branch, before, after):
    branch.start({"old.txt": before}).put({"new.txt": f"{before}{before}".upper()})
    branch.review()
    branch.put({"old.txt": after})
    assert branch.left() == [("file", "old.txt", "")]


@pytest.mark.parametrize(("reviewed", "then"), [("a\n", "a"), ("a\r\n", "a\n"), ("a", "a\n")])
def test_a_new_files_line_ends_cannot_turn_unusual_after_its_review(abc, reviewed, then):
    abc.write("new.txt", reviewed)
    abc.review()
    abc.write("new.txt", then)
    assert abc.passes() == (then == "a\n")


def test_line_ends_that_git_converts_are_no_change(branch):
    branch.start({"m.py": module("a", "b"), ".gitattributes": "* text eol=crlf\n"})
    branch.write("m.py", module("a", "b", b=2).replace("\n", "\r\n"))
    assert branch.left() == [("modified", "m.py", "b")]
    branch.review()
    branch.commit()
    assert branch.passes()


def test_a_blank_line_counts_only_inside_a_chunk(abc):
    abc.replace("m.py", "def b", "\ndef b")
    assert abc.passes()
    abc.replace("m.py", "    check_b", "\n    check_b")
    assert abc.left() == [("layout", "m.py", "b")]


def test_a_blank_line_before_a_shebang_counts(branch):
    branch.start({"a.sh": "#!/bin/bash\nrun\n"}).write("a.sh", "\n#!/bin/bash\nrun\n")
    assert branch.left() == [("file", "a.sh", "")]


def test_a_file_and_a_folder_that_change_places(branch):
    branch.start({"d/m.py": module("a"), "f": "x\n"}).git("rm", "-r", "d", "f")
    branch.put({"d": "y\n", "f/g.py": "z = 1\n"})
    assert [each[:2] for each in branch.left()] == [
        *(("added", "d"), ("removed", "d/m.py"), ("removed", "f"), ("added", "f/g.py"))
    ]


def test_what_a_sparse_checkout_leaves_out_is_still_in_the_change(abc):
    abc.write("far/n.py", function("n"))
    abc.commit()
    abc.git("sparse-checkout", "set", "near")
    assert "+def n(n_in):" in abc.lines_left()


def test_a_notebooks_outputs_are_one_unit_beside_its_cells(branch):
    branch.start({"n.ipynb": notebook(code("x = 1\n", "1\n"))})
    branch.write("n.ipynb", notebook(code("x = 2\n", "1\n")))
    assert branch.lines_left() == ["-x = 1", "+x = 2"]
    branch.review()
    branch.write("n.ipynb", notebook(code("x = 2\n", "<script>\n")))
    assert branch.left() == [("file", "n.ipynb", "")]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that takes any name")
def test_odd_file_names(abc):
    names = [
        "-x.py",
        "a b.py",
        "a\nb.py",
        'q"*.py',
        "é.py",
        "a\\b.py",
        "a:1",
        "\udcff.py",
        ":(top)",
    ]
    abc.put({name: function(f"f{n}") for n, name in enumerate(names)})
    assert len(abc.left()) == len(names)
    abc.review(".")
    abc.commit()
    assert abc.passes()
    abc.put({name: function(f"f{n}", 2) for n, name in enumerate(names)})
    assert len(abc.lines_left()) == 2 * len(names)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that takes any name")
def test_a_rename_between_names_that_are_listed_alike(branch):
    branch.start({"a\\b.py": module("a")}).git("mv", "a\\b.py", "a%b.py")
    assert not branch.passes()


def test_the_change_is_what_git_would_commit(branch):
    branch.start({".gitignore": "*.log\n", "m.py": module("a"), "kept.py": module("k")})
    names = ["committed.py", "staged.py", "intended.py", "untracked.py", "forced.log", "a.log"]
    for number, name in enumerate(names):
        branch.write(name, function(f"f{number}"))
        if name == "committed.py":
            branch.commit()
    branch.git("add", "--force", "staged.py", "forced.log")
    branch.git("add", "--intent-to-add", "intended.py")
    branch.git("rm", "--cached", "kept.py")
    assert {path for _, path, _ in branch.left()} == set(names) - {"a.log"}


def test_only_appended_findings_are_no_unit(abc):
    name = ".auwai/findings.jsonl"
    abc.call("index")
    for text in ("One.", "Two."):
        abc.call("record", "m.py:2", text)
    abc.git("branch", "--force", "main", abc.commit())
    abc.call("record", "m.py:3", "Three.")
    assert abc.passes()
    one, two, three = (abc.root / name).read_text().splitlines(keepends=True)
    for lines in (
        [one, three],
        [two, one],
        [one, two.replace("Two", "Fine")],
        [one, two, "run()\n"],
    ):
        abc.write(name, "".join(lines))
        assert abc.left() == [("file", name, "")]
    abc.write(name, one + three + two)  # as a merge may leave it
    assert abc.passes()


def test_what_changed_after_it_was_shown_is_not_marked(abc):
    abc.write("m.py", module("a", "b", "c", a=2, b=2))
    _, old_b = abc.units(patch=True)
    abc.put({"m.py": module("a", "b", "c", a=2, b=3), "new.py": function("n")})
    assert (abc.review(".").changed, abc.left()) == (
        2,
        [("modified", "m.py", "b"), ("added", "new.py", "n")],
    )
    with pytest.raises(TargetError, match="edited since"):
        abc.review(old_b.id)
    abc.units(unreviewed=True, patch=True)
    abc.review(".")
    assert abc.passes()


def test_what_moved_after_it_was_shown_is_not_marked(abc):
    abc.write("m.py", module("a", "b", "c", a=2))
    abc.units(patch=True)
    abc.write("m.py", module("b", "c", "a", a=2))
    abc.review(".")
    assert abc.left() == [("modified", "m.py", "a")]


def test_a_line_range_marks_only_the_units_wholly_in_it(abc):
    abc.write("m.py", module("a", "b", "c", a=2, b=2, c=2))
    abc.review("m.py:1-12")
    abc.review("m.py::c")
    assert abc.left() == [("modified", "m.py", "b")]
