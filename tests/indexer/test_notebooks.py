import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auwai.formats import source
from auwai.indexer.scan import chunk_rows
from auwai.ledger.credit import Sighting
from tests.indexer.notebooks import code, markdown, notebook

LOAD, PLOT = 'sales = load("é")\n\nsales.head()', "plot(sales)"


def sales(output="", plot=PLOT, **layout):
    cells = markdown("# Sales"), code(LOAD, output), code(""), code(plot, output)
    return notebook(*cells, **layout)


def lines_of(content):
    return source.split_lines(content.encode())


def rows(content):
    return chunk_rows("a.ipynb", lines_of(content), "source")


def line_of(content, words):
    return next(n for n, line in enumerate(content.split("\n"), 1) if words in line)


def states(project):
    project.call("index")
    return [chunk.read for chunk in project.call("chunks")]


@pytest.fixture
def read(project):
    project.write("a.ipynb", sales("first run"))
    project.call("index")
    project.call("read", "a.ipynb")


def test_cells_are_handed_out_as_code_on_the_lines_of_the_file(project):
    content = sales("a\nlong\noutput")
    project.write("a.ipynb", content)
    project.call("index")
    cells = ["[markdown cell]\n# Sales", f"[code cell]\n{LOAD}", f"[code cell]\n{PLOT}"]
    shown = project.call("show", "a.ipynb")
    assert [each.text for each in shown] == cells
    assert shown[2].first_line + 1 == line_of(content, PLOT)
    project.call("plan")
    segment = project.call("next")
    assert [each.text for each in segment.chunks] == cells
    assert project.call("done", segment.segment).chunks == 3
    project.assert_verified()


@pytest.mark.parametrize(
    "content",
    [
        sales(),
        sales("many\n" * 50),
        sales(indent=2, sort_keys=False, ensure_ascii=True),
        "\ufeff" + sales(indent="\t").replace("\n", "\r\n"),
        sales("x").replace('"stdout"', "NaN"),
        sales("x").replace('"name": "stdout"', '"source": [\n"plot(sales)"\n]', 1),
    ],
    ids=["cleared", "longer", "colab", "windows", "nan", "source in an output"],
)
def test_running_or_saving_again_keeps_reads_and_findings(project, read, content):
    project.call("record", f"a.ipynb:{line_of(sales('first run'), 'sales.head')}", "Prints names.")
    project.write("a.ipynb", content)
    assert states(project) == [True] * 3
    (found,) = project.call("findings")
    assert (found.stale, found.line) == (False, line_of(content, "sales.head"))


def test_an_edit_unreads_its_own_cell(project, read):
    project.write("a.ipynb", sales("other\nrun", plot="plot(costs)"))
    assert states(project) == [True, True, False]
    (diff,) = project.call("diff", "a.ipynb")
    assert diff.diff.endswith("-plot(sales)\n+plot(costs)\n")


def test_text_that_becomes_code_is_unread(project, read):
    project.write("a.ipynb", notebook(code("# Sales"), code(LOAD), code(PLOT)))
    assert states(project) == [False, True, True]


def test_of_two_sources_the_one_that_jupyter_runs_counts(project, read):
    project.write(
        "a.ipynb", sales().replace(f'"{PLOT}"\n   ]', f'"{PLOT}"\n],\n"source": "wipe()"')
    )
    assert states(project) == [True, True, False]
    assert "wipe()" in project.call("show", "a.ipynb")[2].text


PARTS = st.sampled_from(["a", "#", "\n", "\r", '"', "\\n", "\ud800", "[markdown cell]"])
STRINGS = st.lists(PARTS, max_size=3).map("".join)
CELLS = st.fixed_dictionaries(
    {
        "cell_type": st.sampled_from(["code", "markdown"]),
        "source": STRINGS | st.lists(STRINGS | STRINGS.map("{}\n".format), max_size=3),
    }
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(CELLS, max_size=3))
def test_every_cell_can_be_told_from_its_chunk(cells):
    def tidy(text):
        return text.replace("\r\n", "\n").rstrip()

    saved = lines_of(notebook(*cells, ensure_ascii=True))
    lines = source.counted("a.ipynb", saved)
    assert len(lines) == len(saved)
    assert source.counted("a.ipynb", lines) == lines
    told = []
    for row in chunk_rows("a.ipynb", saved, "source"):
        text = b"\n".join(lines[row.start_line - 1 : row.end_line]).decode(errors="surrogatepass")
        heading, _, body = text.partition("]")
        quoted = heading.endswith("quoted")
        body = "".join(map(json.loads, body[1:].split("\n"))) if quoted else body[1:]
        told.append((heading[1:].split()[0], tidy(body)))
    written = [(cell["cell_type"], tidy("".join(cell["source"]))) for cell in cells]
    assert told == [(type, text) for type, text in written if text]


def test_the_cells_of_a_notebook_on_one_line_share_a_chunk():
    (row,) = rows(sales("x" * 50_000, indent=None))
    assert (row.start_line, row.end_line) == (1, 1)
    assert row.tokens < 100
    assert rows(sales("y", indent=None)) == [row]
    assert rows(sales("y", plot="wipe()", indent=None))[0].hash != row.hash


@pytest.mark.parametrize(
    "content",
    [
        sales()[:-30],
        sales().replace(' "nbformat"', '<<<<<<< ours\n "nbformat"'),
        sales().replace('"nbformat": 4', '"nbformat": 3'),
        sales().replace('"markdown"', '"other"'),
        sales().replace('"# Sales"', "7"),
        sales().replace('"source"', '"sour\\u0063e"', 1),
        sales(indent=None).replace("}, {", "},\n{"),
        "[" * 100_000,
    ],
    ids=["cut", "conflict", "old", "type", "number", "escaped key", "a cell a line", "deep"],
)
def test_what_cannot_be_taken_as_cells_counts_whole(content):
    found = rows(content)
    assert {row.kind for row in found} == {"text"}
    assert sum(row.end_line - row.start_line + 1 for row in found) == len(lines_of(content))


def test_a_damaged_notebook_is_unread_until_it_is_mended(project, read):
    project.write("a.ipynb", sales()[:-30])
    assert states(project) == [False]
    project.write("a.ipynb", sales())
    assert states(project) == [True] * 3


def test_outputs_do_not_make_a_notebook_too_large(project):
    project.write(".auwai/config.toml", "[index]\nmax_file_bytes = 2000\n")
    project.write("a.ipynb", sales("x" * 9000))
    project.write("damaged.ipynb", sales("x" * 9000)[:-30])
    project.write("long.ipynb", notebook(code("a = 1\n" * 400)))
    project.call("index")
    reasons = {file["path"]: file["reason"] for file in project.json("files")}
    assert reasons == {"a.ipynb": None, "damaged.ipynb": "too large", "long.ipynb": "too large"}


def test_an_agent_earns_the_cells_whose_json_it_saw(project):
    content = sales("out")
    project.write("a.ipynb", content)
    project.call("index")
    seen = content.split("\n")[: line_of(content, PLOT) - 1]
    project.call("read_seen", [Sighting("a.ipynb", 1, seen)])
    assert states(project) == [True, True, False]
    project.write("a.ipynb", sales("out", plot="wipe()"))
    project.call("read_seen", [Sighting("a.ipynb", 1, content.split("\n"))])
    assert states(project) == [True, True, False]


def test_the_old_text_of_a_cell_comes_from_git(project, read):
    project.commit()
    project.write("a.ipynb", sales(plot="plot(costs)"))
    project.call("index")
    project.sql("DELETE FROM texts")
    (project.root / ".git/auwai/texts.sqlite").unlink(missing_ok=True)
    assert "-plot(sales)" in project.call("diff", "a.ipynb")[0].diff


def test_another_producers_chunk_is_the_json(project):
    project.write("a.ipynb", sales())
    project.put_chunks({"id": "a", "path": "a.ipynb", "start_line": 1, "end_line": 2})
    assert project.call("show", "a.ipynb")[0].text == '{\n "cells": ['
