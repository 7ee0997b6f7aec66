"""Source files as lines, and the hash of a chunk's lines."""

import os
from hashlib import sha256
from pathlib import Path

from auwai.formats.fields import BOM

MAX_SHOWN_BYTES = 256 * 1024 * 1024


def split_lines(content: bytes) -> list[bytes]:
    """Lines end at LF alone: a form feed or U+2028 does not change an editor's line numbers."""
    if b"\r" in content:  # one byte is found many times quicker than two
        content = content.replace(b"\r\n", b"\n")
    lines = content.removeprefix(BOM).split(b"\n")
    return lines if lines[-1] else lines[:-1]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def counted(path: str, lines: list[bytes]) -> list[bytes]:
    """The lines that our chunks are ranges of: the file's own, but for a notebook its cells, on
    the same line numbers. Applying it twice changes nothing."""
    if not is_notebook(path):
        return lines
    from auwai.formats.notebook import as_cells

    return as_cells(lines) or lines


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def read_bytes(root: Path, path: str) -> bytes | None:
    """None unless it is a readable file that really lies in the repository."""
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        return None
    try:
        if real.is_file() and real.stat().st_size <= MAX_SHOWN_BYTES:
            return real.read_bytes()
    except OSError:
        pass
    return None


def read_lines(root: Path, path: str) -> list[bytes] | None:
    content = read_bytes(root, path)
    return None if content is None else split_lines(content)


def as_text(content: bytes) -> str:
    return content.decode(errors="replace")


def is_utf8(content: bytes) -> bool:
    """Whether `as_text` loses nothing of it."""
    return content.isascii() or as_text(content).encode() == content
