"""Refusals have codes that programs can rely on."""

import json
import re
from pathlib import Path

import pytest

from auwai import errors

ROOT = Path(__file__).parents[2]


@pytest.fixture
def indexed(project):
    project.write("a.py", "def f():\n    return 1\n")
    project.write("old/b.py", "def g():\n    return 2\n")
    project.write(".auwai/config.toml", '[index]\nexclude = ["old"]\n')
    project.commit()
    project.call("index")
    return project


def refusal(project, command, exit=1):
    done = project.run(*command.split(), "--json", code=exit)
    assert done.stdout == ""
    return json.loads(done.stderr.splitlines()[-1])


@pytest.mark.parametrize(
    ("command", "code", "exit"),
    [
        ("show nowhere.py", "not_found", 1),
        ("next", "no_plan", 1),
        ("changes --base nowhere", "bad_input", 1),
        ("report --format html -o no/such/folder", "system_error", 1),
        ("status --fail-under many", "usage", 2),
        ("no-such-command", "usage", 2),
    ],
)
def test_a_refusal_ends_with_one_object(indexed, command, code, exit):
    found = refusal(indexed, command, exit)
    assert found["code"] == code and found["error"]


def test_without_json_there_is_only_the_sentence(project):
    assert refusal(project, "status")["code"] == "no_ledger"
    assert re.fullmatch("error: [^{]*\n", project.run("status", code=1).stderr)


@pytest.mark.parametrize("target", ["old", "old/b.py", "old/b.py::g", "old/b.py:1", "build.log"])
def test_an_excluded_file_is_called_excluded(indexed, target):
    indexed.write(".gitignore", "*.log\n")
    indexed.write("build.log", "text\n")
    for method in ("show", "read", "diff"):
        with pytest.raises(errors.TargetError, match="is excluded") as refused:
            indexed.call(method, target)
        assert refused.value.code == "excluded"


def test_a_path_may_be_excluded_or_new(indexed):
    assert "old is excluded" in indexed.run("chunks", "old").stderr
    indexed.write("new.py", "x = 1\n")
    assert indexed.call("status", "new.py").chunks == 1


def test_the_manual_lists_every_code():
    source = "".join(path.read_text() for path in (ROOT / "engine").rglob("*.py"))
    raised = re.findall(r'Error\((?:[^()]|\([^()]*\))*,\s+"([a-z_]+)",?\s*\)', source)
    classes = [each.code for each in vars(errors).values() if isinstance(each, type)]
    manual = (ROOT / "docs/commands.md").read_text()
    assert "no_plan" in raised
    assert {code for code in (*raised, *classes) if f"`{code}`" not in manual} == set()
