import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auwai.formats.tokens import estimate_tokens
from auwai.indexer import parsing
from auwai.indexer.chunker import chunk_source
from tests.indexer.test_languages import SAMPLES

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
DAMAGE = [b"", b" ", b"\x0c", b"\r", b"\xff\xfe", b"\0", b"{", b"}", b'"', b"/*", b"ab " * 3000]


def tiled(path, lines):
    """The pieces, once they are known to follow the rules."""
    pieces = chunk_source(path, lines)
    rows = [row for piece in pieces for row in range(piece.start_line - 1, piece.end_line)]
    assert rows == sorted(set(rows))
    assert [row for row in rows if lines[row].strip()] == [
        row for row, line in enumerate(lines) if line.strip()
    ]
    for piece in pieces:
        own = lines[piece.start_line - 1 : piece.end_line]
        assert own[0].strip() and own[-1].strip()
        assert piece.tokens == estimate_tokens(b"\n".join(own))
        assert piece.tokens <= 1500 or len(own) == 1
        assert piece.symbol.encode().count(b"\n") == 0
    return pieces


def texts(path, lines):
    return {tuple(lines[piece.start_line - 1 : piece.end_line]) for piece in tiled(path, lines)}


def statements(seed, count, blanks=True):
    chance = random.Random(seed)
    return [
        b""
        if blanks and chance.random() < 0.1
        else b"    total += weigh(%d)" % chance.getrandbits(30)
        for _ in range(count)
    ]


@pytest.mark.parametrize("path", SAMPLES)
@seeded
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from([*DAMAGE, None])), max_size=8))
def test_damaged_code_is_still_tiled(path, edits):
    lines = [line.partition(" «")[0][8:].encode() for line in SAMPLES[path].split("\n")]
    for position, damage in edits:
        row = position % len(lines)
        if damage is None:
            lines[row : row + 2] = [b" ".join(lines[row : row + 2])]
        else:
            lines[row : row + 1] = [lines[row][:position], damage] if position % 2 else [damage]
    assert bool(tiled(path, lines)) == any(line.strip() for line in lines)


@pytest.mark.parametrize("lines", [[], [b""], [b" ", b"\x0c", b"\t\r"]])
@pytest.mark.parametrize("path", ["a.py", "a.md", "a.h", "a"])
def test_a_blank_file_has_no_pieces(path, lines):
    assert chunk_source(path, lines) == []


@pytest.mark.parametrize("path", ["a.py", "a.txt"])
@seeded
@given(seed=st.integers(0, 999), row=st.integers(1, 1500), blanks=st.booleans())
def test_an_edit_to_long_text_disturbs_only_its_neighbourhood(path, seed, row, blanks):
    lines = [b"def long():", *statements(seed, 1500, blanks)]
    before = texts(path, lines)
    after = texts(path, [*lines[:row], *statements(seed + 1, 3), *lines[row + 1 :]])
    assert len(before) >= 10
    assert len(before - after) <= 3


def test_the_parts_of_a_long_definition_keep_its_symbol():
    body = [b"    " + line for line in statements(0, 600)]
    pieces = tiled("a.py", [b"class A:", b"    def long(self):", *body])[1:]
    assert len(pieces) > 3
    assert {(piece.symbol, piece.kind) for piece in pieces} == {("A.long", "method")}
    assert min(piece.tokens for piece in pieces) > 100


def test_a_new_last_method_leaves_the_other_pieces_as_they_were():
    lines = [b"class A {", b"  void a() {", b"  }", b"}"]
    assert texts("A.java", lines) < texts("A.java", [*lines[:3], b"  void b() {}", b"}"])


def test_a_line_belongs_to_the_first_definition_on_it():
    lines = [b"function a() {} function b() {} function c() {", b"}", b"class D { e() {} }"]
    pieces = tiled("a.js", lines)
    assert [(piece.start_line, piece.symbol) for piece in pieces] == [(1, "a"), (2, "c"), (3, "D")]


def test_names_are_read_from_anywhere_in_a_large_file():
    names = [f"f{n}_{'x' * (n % 100)}é" for n in range(600)]
    pieces = tiled("a.py", [f"def {name}(): pass".encode() for name in names])
    assert [piece.symbol for piece in pieces] == names


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.cpp", b"namespace a {\n" * 3000 + b"}\n" * 3000),
        ("a.c", b"#if A\n" * 3000 + b"int f() {}\n" + b"#endif\n" * 3000),
        ("a.js", b"x = " + b"(\n" * 3000 + b"() => {}" + b")" * 3000),
        ("a.js", b"a(() => {\n" * 3000 + b"})\n" * 3000),
        ("a.rs", b"aa! {\n" * 1000 + b"}\n" * 1000),
        ("a.py", b"".join(b" " * n + b"class A:\n" for n in range(600))),
        ("a.md", b"> " * 3000 + b"a\n" + b"# a\n" * 3000),
        ("a.ex", b"if a do\n" * 3000 + b"end\n" * 3000),
        ("a.lua", b"do\n" * 3000 + b"end\n" * 3000),
        ("a.html", b"<script a='\n" * 20_000),
        ("a.vue", b"<!--\n" * 20_000),
        ("a.sql", b"create trigger a begin /* [ $a$\n" * 20_000),
        ("a.txt", b"same\n" * 20_000),
        ("a.txt", (b"word " * 1000 + b"\n\n\nshort\n") * 9),
    ],
    ids=lambda value: value[:10],
)
def test_deep_and_repetitive_files(path, text):
    assert len(tiled(path, text.split(b"\n"))) > 1


@pytest.mark.parametrize(("path", "line"), [("A.java", b"a<"), ("a.py", b"/* "), ("a.rs", b"&?")])
def test_operator_soup_is_plain_text(path, line):
    assert {piece.kind for piece in tiled(path, [line] * 1500)} == {"text"}


def test_a_parse_that_runs_out_of_time_gives_plain_text(monkeypatch):
    lines = [b"def f%d(): pass" % n for n in range(500)]
    assert {piece.kind for piece in tiled("a.py", lines)} == {"function"}
    monkeypatch.setattr(parsing, "_CREDIT_SECONDS", -1.0)
    assert {piece.kind for piece in tiled("a.py", lines)} == {"text"}


def test_threads_agree_and_pieces_can_cross_processes():
    files = [[b"def f%d():" % n, *statements(n, 300)] for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(chunk_source, ["a.py"] * 8, files))
    assert pickle.loads(pickle.dumps(results)) == [chunk_source("a.py", lines) for lines in files]
