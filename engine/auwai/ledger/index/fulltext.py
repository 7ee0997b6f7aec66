"""The full-text index. Its writers call this module: triggers would slow a large load."""

import re
from collections.abc import Iterable, Sequence

from auwai.ledger.db.database import Database, among

_HUMP = re.compile(r"([A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z])))")
_COLUMNS = "path, symbol, label, purpose, words"
_LEARN = f"INSERT INTO chunk_fts (rowid, {_COLUMNS}) SELECT key, {_COLUMNS} FROM chunks"


def _spaced(text: str) -> str:
    parts = _HUMP.split(text)
    parts[1::2] = map(" ".__add__, parts[1::2])
    return "".join(parts)


def humps(text: str) -> str:
    """`text` with its camelCase names taken apart; "" if it has none."""
    spaced = _spaced(text)
    return spaced if spaced != text else ""


def words_of_each(paths: Sequence[str], symbols: Sequence[str]) -> list[str | None]:
    """As `words(path, symbol)` for each pair, in one pass over all the symbols."""
    spaced = _spaced("\0".join(symbols)).split("\0") if symbols else []
    found = [new if new != old else None for new, old in zip(spaced, symbols, strict=True)]
    if any(map(_HUMP.search, set(paths))):
        of_path = {path: humps(path) for path in set(paths)}
        pairs = zip(map(of_path.get, paths), found, strict=True)
        return [f"{one} {other}" if one and other else one or other for one, other in pairs]
    return found


def words(*texts: str | None) -> str | None:
    return " ".join(filter(None, map(humps, filter(None, texts)))) or None


def forget(db: Database, keys: Iterable[int]) -> None:
    """Call before the rows change: FTS5 needs the text that it indexed."""
    insert = f"""INSERT INTO chunk_fts (chunk_fts, rowid, {_COLUMNS})
                 SELECT 'delete', key, {_COLUMNS} FROM chunks
                 WHERE key IN (SELECT value FROM json_each(?))"""
    db.execute(insert, (among(keys),))


def learn(db: Database, keys: Iterable[int]) -> None:
    db.execute(f"{_LEARN} WHERE key IN (SELECT value FROM json_each(?))", (among(keys),))


def forget_all(db: Database) -> None:
    db.execute("INSERT INTO chunk_fts (chunk_fts) VALUES ('delete-all')")


def learn_from(db: Database, first_key: int) -> None:
    db.execute(f"{_LEARN} WHERE key >= ?", (first_key,))


def literal_query(text: str) -> str:
    """A query for all the words of `text`, none of them taken as an operator."""
    terms = []
    for word in text.replace("\0", " ").split():
        if any(map(str.isalnum, word)):
            spellings = (each.replace('"', '""') for each in (word, humps(word)) if each)
            terms.append("(" + " OR ".join(f'"{each}"' for each in spellings) + ")")
    return " AND ".join(terms)
