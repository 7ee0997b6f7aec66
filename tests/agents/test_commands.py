"""The edges of what is followed of a command."""

import pytest

from auwai.adapters import shell
from auwai.adapters.places import Places
from auwai.errors import InputError
from tests.agents.support import claude_bash, module, payload, send, symbols_read

B = "b0 b1 b2"


@pytest.mark.parametrize(
    "command",
    [
        "# Let's see what it does\ncat src/b.py",
        f"cat src/b.py\ncat > notes.txt <<EOF\n{'a long note ' * 2000}\nEOF",
        "cat src/b.py  # it's short",
        "cat > notes.txt <<-'END' && echo '#' >&2\nit's\ncat a.py\n\tEND\ncat src/b.py",
        "if true; then { LC_ALL=C command cat src/b.py; }; fi",
        f"cd {'x' * 300}; cd ..; cd src; cat ../s*/b.py",
    ],
    ids=["comment", "long", "comment after", "here-document", "keywords", "no such folder"],
)
def test_what_cannot_be_followed_hides_no_other_part(indexed, command):
    send(payload(indexed, "Bash", {"command": command}, {"stdout": module("b", 3)}))
    assert symbols_read(indexed) == B


def test_the_folder_that_cd_led_to_may_have_brackets(indexed):
    file = indexed.write("app/[id]/b.py", module("c", 1))
    send(claude_bash(indexed, "cd 'app/[id]' && cat b.py") | {"cwd": str(file.parent)})
    assert symbols_read(indexed) == "c0"


def test_a_large_file_is_not_read_and_no_pattern_is_followed_out_and_back(project):
    project.write("build.log", "a line\n" * 1_300_000)
    project.write("src/b.py", "b\n")

    def foreseen(command):
        blocks = shell.expected(command, Places(project.root), project.root, False)
        return [line.text for block in blocks for line in block]

    assert foreseen("tail build.log; cat */b.py") == ["b"]
    assert foreseen("cat */../src/*.py ../*/src/b.py") == []


def test_a_folder_that_is_gone_is_named(indexed):
    with pytest.raises(InputError, match=r"the payload's cwd, '.*gone', is not a folder"):
        send(claude_bash(indexed, "cat a.py") | {"cwd": "gone"})
