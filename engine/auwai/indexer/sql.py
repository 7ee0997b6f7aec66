"""The statements of an SQL file, in any dialect. A wrong guess moves a cut, and does no more.

The body of a function, procedure or trigger stays whole, whether `$$`, `BEGIN ... END`,
`DELIMITER`, `GO` or `/` ends it. A run of one-line INSERTs is one chunk.
"""

import re
from collections.abc import Iterator

from auwai.indexer.definitions import LONGEST_NAME

# What is left open ends with the file, so that no text is searched twice.
_TOKENS = rb"""
    (?P<comment> --[^\n]* | /\*.*?(?:\*/|\Z) | ^[ \t]*+(?:\\|\#\s)[^\n]* )
  | (?P<batch> ^[ \t]*+(?:GO(?:[ ]\d+)?|/|DELIMITER[ \t]+(?P<delimiter>\S{1,9}))[ \t]*+$ )
  | (?P<rows> FROM\s+STDIN\b[^;]{0,200};.*?(?:^\\\.[ \t]*$|\Z) )
  | (?P<end> %(delimiter)s )
  | (?P<opens> BEGIN\b(?!\s*+(?:;|TRAN|WORK\b)) | CASE\b )
  | (?P<closes> END\b(?:\s+CASE\b|(?![ \t]+(?:IF|LOOP|WHILE|REPEAT|FOR)\b)) )
  | E'(?:[^'\\]++|\\.)*+'? | %(string)s | "[^"]*+"? | `[^`]*+`? | \[[\w '-]{0,128}\]
  | (?P<dollars>\$\w{0,64}\$).*?(?:(?P=dollars)|\Z)
  | [.@]?\w+ | \S
"""
_STRING = rb"'[^']*+'?"
_MYSQL_STRING = rb"'(?:[^'\\]++|\\.)*+'?"
_MYSQL = re.compile(rb"`\w+` (?:\(|VALUES)|ENGINE ?=|^DELIMITER ", re.MULTILINE)
# A lone `/` that follows no semicolon may be a division.
_BATCHES = re.compile(rb"(?:^GO|;\s*\n/)[ \t]*$", re.IGNORECASE | re.MULTILINE)
_NAME = r"""(?:"[^"\n]*"|`[^`\n]*`|\[[^]\n]*\]|[\w$#:]+)"""
_DEFINITION = re.compile(
    r"(?:CREATE|ALTER)\s+(?:[^\s(;]+\s+){0,7}?(TABLE|VIEW|INDEX|FUNCTION|PROC(?:EDURE)?|TRIGGER"
    r"|TYPE|SEQUENCE|SCHEMA|POLICY|PACKAGE|EVENT(?! TRIGGER)|DOMAIN|RULE|AGGREGATE)\s+"
    rf"(?:(?:IF|NOT|EXISTS|CONCURRENTLY|ONLY|BODY|ON)\s+)*({_NAME}(?:\.{_NAME})*)",
    re.IGNORECASE,
)
_WITH_BODY = {"function", "procedure", "trigger", "package", "event"}
_HEAD_BYTES = 400


def statements(lines: list[bytes]) -> list[tuple[int, str, str]]:
    """The row, symbol and kind of each statement, from the comments above it."""
    text, marks = b"\n".join(lines), [(0, "", "code")]
    free, after_data = 0, False
    last = position = 0
    for start, end in _spans(text):
        first = last + text.count(b"\n", position, start)
        last, position = first + text.count(b"\n", start, end), end
        # A dump has a statement for each row of a table, and those are too slight to stand alone.
        is_data = first == last and lines[first][:7].upper() == b"INSERT "
        if last >= free and not (is_data and after_data):
            marks.append((free, *_named(text[start : min(end, start + _HEAD_BYTES)])))
        free, after_data = last + 1, is_data
    return marks


def _named(head: bytes) -> tuple[str, str]:
    """The symbol and kind of a statement that begins so."""
    found = _DEFINITION.match(head.decode(errors="replace"))
    if not found:
        return "", "code"
    kind = found[1].lower()
    return re.sub(r'[]["`]', "", found[2])[:LONGEST_NAME], "procedure" if kind == "proc" else kind


def _spans(text: bytes) -> Iterator[tuple[int, int]]:
    """Where each statement starts and ends. A `GO` or `/` belongs to the one above."""
    string = _MYSQL_STRING if _MYSQL.search(text) else _STRING
    in_batches, delimiter = bool(_BATCHES.search(text)), b";"
    tokens = _tokens(delimiter, string)
    start: int | None = None
    ended: tuple[int, int] | None = None
    has_body, depth, position = False, 0, 0
    while token := tokens.search(text, position):
        position, role = token.end(), token.lastgroup
        if role == "comment":
            continue
        if token["delimiter"]:
            delimiter = token["delimiter"]
            tokens = _tokens(delimiter, string)
        if start is None and role in ("batch", "end"):
            if ended and token["delimiter"] in (None, b";"):
                ended = ended[0], position
            continue
        if start is None:
            start, depth = token.start(), 0
            has_body = (
                delimiter == b";" and _named(text[start : start + _HEAD_BYTES])[1] in _WITH_BODY
            )
        depth += (role == "opens") - (role == "closes")
        goes_on = has_body and (depth > 0 or in_batches)
        if role in ("batch", "rows") or (role == "end" and not goes_on):
            if ended:
                yield ended
            ended = start, position
            start = None
    if ended:
        yield ended
    if start is not None:
        yield start, position


def _tokens(delimiter: bytes, string: bytes) -> re.Pattern[bytes]:
    pattern = _TOKENS % {b"delimiter": re.escape(delimiter), b"string": string}
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE | re.MULTILINE | re.DOTALL)
