"""Cutting a file into chunks that together hold each of its non-blank lines once."""

import re
from dataclasses import dataclass

from auwai.formats.notebook import cell_rows
from auwai.formats.tokens import estimate_tokens
from auwai.indexer.headings import sections
from auwai.indexer.languages import SYNTAXES, language_of
from auwai.indexer.markup import elements
from auwai.indexer.splitting import parts
from auwai.indexer.sql import statements

_INTERPRETERS = {
    b"sh": "bash",
    b"bash": "bash",
    b"dash": "bash",
    b"python": "python",
    b"node": "javascript",
    b"ruby": "ruby",
    b"php": "php",
}
_CLOSER = re.compile(rb"\s{0,200}(?:(?:end|[])};]+|#endif)(?: *(?://|/\*).*| *))?")
_CPP = rb"\n[ \t]*(?:namespace[ \w:]*\s*\{|template ?<|class \w[\w ]*\s*[:{]|public:)"


@dataclass(frozen=True, slots=True)
class Cut:
    """Where a chunk lies, and what it is. Lines count from 1, inclusive."""

    start_line: int
    end_line: int
    symbol: str
    kind: str
    tokens: int


def chunk_source(path: str, lines: list[bytes]) -> list[Cut]:
    """In order. `lines` are from `source.counted`, and need not be UTF-8."""
    marks = _marks(path, lines)
    cuts: list[Cut] = []
    start = 0
    closed = False
    # Each run begins where the last one stopped, so the tiling holds whatever the parser said.
    for (_, symbol, kind), following in zip(marks, [*marks[1:], None], strict=True):
        stop = min(max(start, following[0]), len(lines)) if following else len(lines)
        for first, end, tokens in parts(lines, start, stop):
            closes = tokens < 20 and all(map(_CLOSER.fullmatch, lines[first:end]))
            if closes and closed and first + 1 - cuts[-1].start_line < 20:
                # Nested scopes end together; one chunk for all their last lines is enough.
                first = cuts.pop().start_line - 1
                tokens = estimate_tokens(b"\n".join(lines[first:end]))
            cuts.append(Cut(first + 1, end, symbol, kind, tokens))
            closed = closes
        start = stop
    return cuts


def _marks(path: str, lines: list[bytes]) -> list[tuple[int, str, str]]:
    language = dialect_of(path, lines)
    if language == "markdown":
        return sections(lines)
    if language == "jupyter":
        return [(0, "", "text"), *((row, "", "cell") for row in cell_rows(lines))]
    if language == "sql":
        return statements(lines)
    if language in ("html", "vue", "svelte"):
        return elements(lines)
    if language not in SYNTAXES:
        return [(0, "", "text")]
    from auwai.indexer.outline import outline

    return outline(language, lines)


def dialect_of(path: str, lines: list[bytes]) -> str:
    """The language to parse a file as, where its name does not tell the whole story."""
    language = language_of(path)
    if not language and lines and lines[0].startswith(b"#!"):
        words = re.findall(rb"[a-z]+", lines[0])
        return next((_INTERPRETERS[word] for word in words if word in _INTERPRETERS), "")
    if path.endswith(".h") and re.search(_CPP, b"\n".join([b"", *lines])):
        return "cpp"
    if language == "javascript" and any(b"@flow" in line for line in lines[:30]):
        return "tsx"  # Flow's annotations are close to TypeScript's
    return language
