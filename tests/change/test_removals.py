"""Without a base: read code that is gone."""

from tests.change.support import function, module


def removed(branch):
    return branch.call("status", refresh=True).removed_chunks


def test_status_and_diff_tell_of_it_until_it_is_accepted(abc):
    abc.read_all()
    abc.write("m.py", module("a", "c"))
    assert (
        "1 chunk, since read; see `auwai diff`" in abc.run("status", "--fail-under", "100").stdout
    )
    told = abc.run("diff")
    assert "-    check_b(b_b)" in told.stdout and "auwai read --removed" in told.stderr
    assert abc.call("read", removed=True).chunks == 1
    assert (removed(abc), abc.call("diff", ".")) == (0, [])
    abc.assert_verified()


def test_a_deleted_file_counts_for_what_was_read_of_it(abc):
    abc.call("index")
    abc.call("read", "m.py::a", "m.py::b")
    abc.put({"m.py": None})
    assert removed(abc) == 2
    assert [each.symbol for each in abc.call("diff", "m.py")] == ["a", "b"]
    abc.call("read", "m.py::a", removed=True)
    assert removed(abc) == 1


def test_code_that_was_edited_renamed_or_moved_is_not_removed(abc):
    abc.read_all()
    renamed = function("b").replace("def b", "def better")
    abc.put({"m.py": f"{function('a', 2)}\n\n{renamed}", "n.py": function("c", 2)})
    assert removed(abc) == 0


def test_among_hundreds_that_moved_only_the_one_that_did_not_is_removed(abc):
    names = [f"step_{number}" for number in range(520)]
    abc.write("old.py", module(*names))
    abc.read_all()
    abc.put({"old.py": None, "new.py": module(*names[1:], **dict.fromkeys(names, 2))})
    assert removed(abc) == 1


def test_a_review_of_the_removal_settles_it(abc):
    abc.read_all()
    abc.write("m.py", module("a", "c"))
    abc.review()
    assert removed(abc) == 0


def test_a_second_removal_of_the_same_name_is_told_too(abc):
    abc.read_all()
    abc.write("m.py", module("a", "c"))
    abc.call("read", removed=True)
    abc.write("m.py", module("a", "b", "c", b=2))
    abc.read_all()
    abc.write("m.py", module("a", "c"))
    assert removed(abc) == 1


def test_code_that_another_branch_has_is_not_removed(abc):
    abc.write("n.py", function("n"))
    abc.commit()
    abc.read_all()
    abc.git("checkout", "main")
    assert removed(abc) == 0
