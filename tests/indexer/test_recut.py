"""Marks that were made when these languages were cut as plain text."""

from contextlib import contextmanager
from textwrap import dedent

import pytest

from auwai.formats import source
from auwai.indexer import chunker, settings
from tests.indexer.notebooks import code, notebook
from tests.indexer.test_languages import SAMPLES
from tests.indexer.test_notebooks import line_of

ENDINGS = (".sol", ".swift", ".scala", ".lua", ".ex", ".zig", ".tf", ".vue", ".svelte", ".html")
TEXTS = {
    path: "\n".join(line.partition(" «")[0] for line in dedent(text).strip().split("\n"))
    for path, text in SAMPLES.items()
    if path.endswith((*ENDINGS, ".sql"))
}
STEPS = "".join(f"total += weigh({n})\n" for n in range(400))
OUTPUT = "".join(f"row {n} of the table\n" for n in range(1000))
NOTEBOOK = notebook(code(STEPS), code("show(table)", OUTPUT), code("save(table)"))


@contextmanager
def old_cuts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(settings, "CHUNKER_VERSION", 3)
        patch.setattr(chunker, "_marks", lambda path, lines: [(0, "", "text")])
        patch.setattr(source, "is_notebook", lambda path: False)
        yield


def places(project):
    return sorted((each.path, each.line, each.stale) for each in project.call("findings"))


def test_what_was_read_stays_read_and_findings_keep_their_lines(project):
    with old_cuts():
        for path, text in (TEXTS | {"a.ipynb": NOTEBOOK}).items():
            project.write(path, text)
        project.call("index")
        project.call("read", ".")
        for path, text in TEXTS.items():
            project.call("record", f"{path}:{len(text.splitlines()) - 1}", "Look.")
        project.call("record", f"a.ipynb:{line_of(NOTEBOOK, 'save(')}", "Look.")
        assert {each.kind for each in project.call("chunks")} == {"text"}
        before = places(project)
    assert project.json("index")[0]["went_stale"] == 0
    chunks = project.call("chunks")
    assert {each.path for each in chunks if each.kind != "text"} == {*TEXTS, "a.ipynb"}
    assert {each.read_count for each in chunks} == {1}
    assert places(project) == before
    project.assert_verified()


def test_only_the_lines_that_were_read_carry_over(project):
    with old_cuts():
        project.write("a.sol", TEXTS["a.sol"])
        project.write("a.ipynb", NOTEBOOK)
        project.call("index")
        project.call("read", "a.sol:6-8", f"a.ipynb:1-{line_of(NOTEBOOK, 'row 999')}")
    project.call("index")
    read = [each.symbol for each in project.call("chunks", "a.sol") if each.read]
    assert read == ["Vault.constructor", "Vault.guarded"]
    *steps, show, save = (each.read for each in project.call("chunks", "a.ipynb"))
    assert (set(steps), show, save) == ({True}, False, False)


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [("a.sol", TEXTS["a.sol"], "guarded {}", "{}"), ("a.ipynb", NOTEBOOK, "save(", "wipe(")],
    ids=["solidity", "notebook"],
)
def test_an_edit_made_before_the_upgrade_is_not_carried(project, path, text, old, new):
    with old_cuts():
        project.write(path, text)
        project.call("index")
        project.call("read", path)
    project.write(path, text.replace(old, new))
    project.call("index")
    (edited,) = project.call("show", f"{path}:{line_of(text, old)}")
    assert not edited.chunk.read


def test_a_finding_on_an_output_goes_to_its_cell(project):
    with old_cuts():
        project.write("a.ipynb", NOTEBOOK)
        project.call("index")
        project.call("read", "a.ipynb")
        project.call("record", f"a.ipynb:{line_of(NOTEBOOK, 'row 500')}", "Shows a password.")
    project.call("index")
    assert places(project) == [("a.ipynb", line_of(NOTEBOOK, "show(") - 1, False)]
    project.write("a.ipynb", notebook(code(STEPS), code("show(table)"), code("save(table)")))
    project.call("index")
    assert project.call("status").percent == 100
