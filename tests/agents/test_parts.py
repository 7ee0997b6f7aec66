"""Segments that are handed out in parts, for clients that cut long results."""

import random

import orjson
import pytest
from click.testing import CliRunner

from auwai.cli import auwai
from auwai.lineage import diffs
from auwai.lineage.diffs import Text
from auwai.viewing import fitting
from auwai.viewing.handed import Handed
from tests.agents.support import module, symbols_read

LONG = "def long():\n" + "".join(f"    step({n}, 'of the long function')\n" for n in range(60))


@pytest.fixture
def long(project):
    project.write("long.py", LONG)
    project.commit()
    project.call("index")
    project.call("plan")
    return project


def take(project, session="r", **options):
    """One part, and what `done` says to it."""
    segment = project.call("next", max_bytes=1200, session=session, **options)
    assert len(orjson.dumps(segment)) <= 1200
    return segment.chunks[0], project.call("done", segment.segment, session=session)


def take_rest(project, session="r"):
    texts, unfinished = [], True
    while unfinished:
        part, done = take(project, session)
        texts.append(part.text)
        unfinished = done.unfinished
    return "\n".join(texts) + "\n"


def test_only_the_part_handed_out_is_read_and_the_rest_comes_next(indexed):
    indexed.call("plan")
    handed = []
    while (segment := indexed.call("next", max_bytes=3000, session="r")).segment:
        handed.append([chunk.symbol for chunk in segment.chunks])
        assert indexed.call("done", segment.segment, session="r").chunks == len(handed[-1])
        assert symbols_read(indexed).split() == [name for part in handed for name in part]
    assert [len(part) for part in handed] == [3, 3, 3]
    assert indexed.sql("SELECT id, status FROM segments") == [(1, "done")]
    indexed.assert_verified()


def test_under_a_limit_too_low_for_any_part_a_chunk_comes_alone(indexed):
    indexed.call("plan")
    assert [chunk.symbol for chunk in indexed.call("next", max_bytes=1).chunks] == ["a0"]


def test_a_long_chunk_counts_with_its_last_part(long):
    first, done = take(long)
    assert (first.start_line, first.note, done.unfinished) == (1, "cut", True)
    assert long.call("done", done.segment, session="r").chunks == 0
    assert long.call("next", session="other").segment is None
    assert symbols_read(long) == ""
    long.call("rebuild")
    assert f"{first.text}\n{take_rest(long)}" == LONG
    assert symbols_read(long) == "long"
    long.assert_verified()


def test_a_part_comes_again_until_it_is_done(long):
    first, _ = take(long)
    second = long.call("next", max_bytes=1200, session="r").chunks
    assert second[0].start_line == first.end_line + 1
    assert long.call("next", max_bytes=1200, session="r").chunks == second


def test_after_an_edit_a_long_chunk_starts_over(long):
    take(long)
    long.write("long.py", edited := LONG.replace("step(1,", "skip(1,"))
    assert take_rest(long) == edited
    assert symbols_read(long) == "long"


def test_an_edit_before_the_last_done_earns_nothing(long):
    while (segment := long.call("next", max_bytes=1200)).more:
        long.call("done", segment.segment)
    long.write("long.py", LONG.replace("step(1,", "skip(1,"))
    assert long.call("done", segment.segment).changed == 1
    assert symbols_read(long) == ""


def test_another_reader_starts_a_long_chunk_from_its_top(long):
    take(long, lease=0)
    assert take_rest(long, "other") == LONG


def test_a_long_unit_is_reviewed_with_its_last_part(long):
    long.write("long.py", LONG.replace("step", "leap"))
    long.call("plan", base="HEAD")
    assert take(long)[1].unfinished
    assert long.call("status", base="HEAD").percent == 0
    take_rest(long)
    assert long.call("status", base="HEAD").percent == 100


def numbered_rows(diff):
    old = new = 0
    for line in diff.removesuffix("\n").split("\n"):
        if header := fitting.HUNK.match(line):
            old, new = int(header[1]), int(header[3])
        else:
            yield (line[0], old, new), line[1:]
            old, new = old + (line[0] != "+"), new + (line[0] != "-")


@pytest.mark.parametrize("seed", range(20))
def test_the_parts_of_a_diff_are_diffs_with_all_its_lines_and_their_numbers(seed):
    rng = random.Random(seed)
    old = [f"{n}{rng.choice(('', '@@ -', '+', 'x' * 300))}".encode() for n in range(60)]
    new = [line + b"!" * (rng.random() < 0.1) for line in old if rng.random() < 0.95]
    diff = diffs.unified(*(Text.at(7, b"\n".join(each)) for each in (old, new)), "symbol")
    piece = Handed("id", "a.py", 7, 66, "symbol", 1, None, True, diff, True, [])
    limit = fitting.Limit(rng.randint(50, 400), lambda pieces: len(pieces[0].text))
    rows = {}
    for part in fitting.split(piece, limit):
        assert len(part.text) <= limit.max_bytes
        for place, text in numbered_rows(part.text):
            rows[place] = rows.get(place, "") + text
    assert rows == dict(numbered_rows(diff))


@pytest.mark.parametrize(
    ("options", "most"),
    [([], 20_000), (["--max-bytes", "4000"], 4000), (["--json", "--max-bytes", "4000"], 4000)],
)
def test_the_command_prints_no_more_than_a_shell_keeps(project, monkeypatch, options, most):
    project.write("a.py", module("a", 32).replace("step", "é\x1b"))
    project.write("b.py", f"b = '{'x' * 25_000}é'\n".encode("latin-1"))
    project.commit()
    project.call("index")
    project.call("plan", budget=100_000)
    monkeypatch.chdir(project.root)
    printed = ""
    while project.call("status").percent < 100:
        output = CliRunner().invoke(auwai, ["next", *options], catch_exceptions=False).output
        assert len(output.encode()) <= most
        printed += output
        project.call("done", 1)
        assert all(f"def {name}(" in printed for name in symbols_read(project).split())
    assert printed.count("x") >= 25_000 and "not UTF-8" in printed
