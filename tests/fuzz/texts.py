"""Targets for the files that we cut without a grammar, and for dates."""

import json
import warnings
from datetime import datetime, timedelta, timezone

from auwai.errors import InputError
from auwai.formats import fields, source
from auwai.formats.dates import parse_date
from auwai.formats.notebook import as_cells
from auwai.indexer.chunker import chunk_source
from auwai.indexer.splitting import MAX_TOKENS

NOW = datetime(2026, 3, 4, 12, 30, tzinfo=timezone(timedelta(hours=2)))


def _pieces(path, lines):
    """They hold each line that is not blank once, and have names that the ledger can store."""
    pieces = chunk_source(path, lines)
    rows = [row for each in pieces for row in range(each.start_line - 1, each.end_line)]
    assert rows == sorted(set(rows)), "pieces overlap"
    filled = [row for row, line in enumerate(lines) if line.strip()]
    assert [row for row in rows if lines[row].strip()] == filled, "a line is in no piece"
    for each in pieces:
        assert lines[each.start_line - 1].strip() and lines[each.end_line - 1].strip()
        assert each.tokens <= MAX_TOKENS or each.start_line == each.end_line
        assert len(each.symbol.encode()) < 20_000, "a symbol has no bound"
    return pieces


def _text(path, data):
    return any(each.symbol for each in _pieces(path, source.split_lines(data)))


def sql(data):
    return _text("a.sql", data)


def markup(data):
    return _text("a.vue", data)


def markdown(data):
    return _text("a.md", data)


def notebook(data):
    """No character of a cell's source is left out, and nothing but the cells counts."""
    lines = source.split_lines(data)
    counted = source.counted("a.ipynb", lines)
    assert len(counted) == len(lines)
    assert source.counted("a.ipynb", counted) == counted
    _pieces("a.ipynb", counted)
    if counted is lines:
        return False
    book = json.loads(b"\n".join(lines))
    text = iter(b"\n".join(counted).decode(errors="surrogatepass"))
    typed = "".join("".join(cell["source"]) for cell in book["cells"])
    assert all(each in text for each in typed if each > " " and each.strip()), "source is hidden"
    before = _as_jupyter_saves(book)
    for cell in book["cells"]:
        cell["outputs"] = [{"data": {"source": ["other\n"]}}]
    assert _as_jupyter_saves(book) == before, "an output counts"
    return True


def _as_jupyter_saves(book):
    saved = json.dumps(book, indent=1, sort_keys=True).encode()
    return [line for line in as_cells(source.split_lines(saved)) if line]


def date(data):
    """It is refused, or it is a moment that the ledger can compare with its own."""
    written = data.decode(errors="surrogateescape")
    with warnings.catch_warnings(action="error"):
        try:
            moment = parse_date(written, NOW)
        except InputError:
            return False
        assert parse_date(f" {written}\n", NOW) == moment
    assert datetime.fromisoformat(fields.format_time(moment)) == moment
    if moment > NOW + timedelta(days=2):
        assert parse_date(written, NOW + timedelta(days=730)) == moment, "in the future, unasked"
    return True
