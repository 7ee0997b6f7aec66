"""Which files mention a name, and which define it: so that a question parses only those."""

import re
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from functools import lru_cache

from auwai.calls.languages import LANGUAGES, Language
from auwai.formats import source
from auwai.indexer.languages import SYNTAXES
from auwai.ledger.db.database import Database, among, pages
from auwai.ledger.index.producer import is_own_index
from auwai.workspace import Workspace

_IN_WORDS = re.compile(rb"[\w$\x80-\xff]")
_TO_WORDS = bytes(byte if _IN_WORDS.match(bytes([byte])) else ord(" ") for byte in range(256))
_DEFINED = b"="  # before a name that the file defines
_FEW_WORDS = 10  # to look for each is quicker than to split a text
_LEAST_WASTE = 2000
_NOT_LEARNT = """SELECT path, hash, language FROM files INDEXED BY files_words
                 WHERE words IS NULL"""


def _words(text: bytes) -> list[bytes]:
    return text.translate(_TO_WORDS).split()


def _word(name: str) -> bytes:
    """A name may hold other signs, as `#secret` does."""
    return b"".join(_words(name.encode())[-1:])


def catch_up(work: Workspace) -> None:
    """Learn the words of the files that the index gained since the last call."""
    db = work.db
    if not (db.row(f"{_NOT_LEARNT} LIMIT 1") and is_own_index(db)):
        return
    with nullcontext() if db.in_transaction else db.writing():
        last = _forget_if_wasteful(db)
        for page in pages(db.rows(_NOT_LEARNT), 500):
            texts = {path: _text(work, path, hash, language) for path, hash, language in page}
            keys = {path: last + n for n, path in enumerate(filter(texts.get, texts), 1)}
            rows = ((key, texts[path]) for path, key in keys.items())
            db.executemany("INSERT INTO file_words (rowid, words) VALUES (?, ?)", rows)
            learnt = ((keys.get(path, 0), path) for path, text in texts.items() if text is not None)
            db.executemany("UPDATE files SET words = ? WHERE path = ?", learnt)
            last += len(keys)
        db.set_meta(last_words=last)


def is_far_behind(db: Database) -> bool:
    """Whether catching up would take more than a moment."""
    return bool(db.row(f"{_NOT_LEARNT} LIMIT 1 OFFSET 1000"))


def _forget_if_wasteful(db: Database) -> int:
    """The last key in use. Old texts stay, as an index without content cannot drop just one."""
    last: int = db.meta("last_words") or 0
    if last > _LEAST_WASTE + 2 * db.value("SELECT count(*) FROM files WHERE words > 0"):
        db.execute("UPDATE files SET words = NULL WHERE words > 0")
    if not db.row("SELECT 1 FROM files WHERE words > 0 LIMIT 1"):
        db.execute("INSERT INTO file_words (file_words) VALUES ('delete-all')")
        return 0
    return last


def _text(work: Workspace, path: str, hash: str | None, language: str | None) -> str | None:
    """None if the file has changed again."""
    if not (hash and language) or language not in LANGUAGES:
        return ""
    content = source.read_bytes(work.repo.root, path)
    if content is None or source.digest(content) != hash:
        return None
    if not any(sign in content for sign in SYNTAXES[language].signs):
        return ""
    symbols = work.db.column("SELECT symbol FROM chunks WHERE path = ?", path)
    defined = {_DEFINED + _word(symbol) for symbol in symbols}
    return b" ".join(defined.union(_words(content))).decode(errors="replace")


def lines_with(lines: Sequence[bytes], names: Collection[str]) -> list[int]:
    """The numbers of those that have any of these words."""
    wanted = _as_words(frozenset(names))
    if len(wanted) >= _FEW_WORDS:
        return [n for n, line in enumerate(lines, 1) if not wanted.isdisjoint(_words(line))]
    text, found = b"\n".join(lines), set()
    for word in wanted:
        number, start = 1, 0
        while (at := text.find(word, start)) >= 0:
            number, start = number + text.count(b"\n", start, at), at + len(word)
            if not (_IN_WORDS.match(text, start) or (at and _IN_WORDS.match(text, at - 1))):
                found.add(number)
    return sorted(found)


@lru_cache(1)  # each file of a search is asked for the same
def _as_words(names: frozenset[str]) -> frozenset[bytes]:
    return frozenset(filter(None, map(_word, names)))


def called_as(symbol: str, language: Language | None) -> str:
    """The word by which a definition is called: a constructor's is that of its type."""
    *outer, name = symbol.split(".")
    return outer[-1] if outer and language and name in language.constructors else name


def sizes(db: Database, names: Collection[str]) -> dict[str, int]:
    """The bytes of each file that has any of these words, letter case aside."""
    return _having(db, [_word(name) for name in names])


def defining(db: Database, name: str) -> list[tuple[str, str]]:
    """The files and the symbols that end in this name."""
    query = """SELECT DISTINCT path, symbol FROM chunks
               WHERE path IN (SELECT value FROM json_each(?1))
                 AND (symbol = ?2 OR substr(symbol, -length(?2) - 1) = '.' || ?2)"""
    paths = _having(db, [_DEFINED + _word(name)])
    return sorted(db.rows(query, among(paths), name)) if paths else []


def _having(db: Database, words: list[bytes]) -> dict[str, int]:
    query = """SELECT path, size FROM files
               WHERE words IN (SELECT rowid FROM file_words WHERE file_words MATCH ?)"""
    found: dict[str, int] = {}
    for some in pages(filter(None, words), 200):  # one long OR would take time by its square
        found.update(db.rows(query, " OR ".join(f'"{word.decode()}"' for word in some)))
    return dict(sorted(found.items()))
