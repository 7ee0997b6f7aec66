"""Source in another encoding is handed out with a warning."""

import pytest

GREET = 'def greet():\n    return "{}"\n\n\ndef plain():\n    return 1\n'


def warnings(project, method, *arguments):
    said = []
    with project.ledger(warn=said.append) as ledger:
        getattr(ledger, method)(*arguments)
    return [each.partition(",")[0] for each in said]


@pytest.mark.parametrize(("encoding", "word"), [("shift_jis", "表示"), ("latin-1", "café")])
def test_show_next_and_diff_say_so(project, encoding, word):
    project.write("a.py", GREET.format(word).encode(encoding))
    project.call("index")
    project.call("plan")
    said = ["a.py is not UTF-8"]
    assert warnings(project, "show", "a.py") == warnings(project, "next") == said
    assert warnings(project, "show", "a.py::plain") == []
    project.call("read", "a.py")
    found = project.call("record", "a.py:2", "Untranslated.")
    project.write("a.py", GREET.format("hello"))
    assert warnings(project, "diff", "a.py") == warnings(project, "diff", found.id) == said


def test_a_replacement_character_that_is_in_the_file_is_no_fault(project):
    project.write("a.py", GREET.format("表示 \ufffd"))
    project.call("index")
    assert warnings(project, "show", "a.py") == []
