"""Sheets: files that show what the source does not, such as a unit's diff or a removed function."""

import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from auwai.formats import source
from auwai.formats.phrases import place, spelt_out
from auwai.lsp.pieces import Piece
from auwai.lsp.screen import Buffer
from auwai.review.sitting import stamp
from auwai.viewing.handed import Handed

_SIGNS = {"added": "+", "removed": "-"}


class Sheet(NamedTuple):
    piece: Piece  # at the sheet's own lines
    buffer: Buffer


class Sheets:
    """They lie in the ledger's folder, where git ignores them and an editor finds the same root."""

    def __init__(self, parent: Path) -> None:
        self._parent = parent
        self._folder: Path | None = None
        self.by_file: dict[Path, Sheet] = {}

    def of(self, piece: Piece) -> Sheet:
        """Another text gets another file, so that none changes under its reader."""
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="diffs-", dir=self._parent))
        stamps = source.digest("".join(map(stamp, piece.handed)).encode())
        name = re.sub(r"\W+", "-", piece.name, flags=re.ASCII)[:40].strip("-")
        file = self._folder / f"{name or 'code'}.{stamps[:12]}.diff"
        text = text_of(piece) + "\n"
        buffer = Buffer.of(file, text)
        if not file.exists():
            file.write_bytes(text.encode())
            file.chmod(0o400)
        whole = replace(piece, first=1, last=len(buffer.lines), heading=1, in_place=True, begun=[])
        return self.by_file.setdefault(file, Sheet(whole, buffer))

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def text_of(piece: Piece) -> str:
    return "\n".join(spelt_out(line) for each in piece.handed for line in _lines(each))


def _lines(handed: Handed) -> list[str]:
    heading = (
        "#",
        handed.kind,
        place(handed.path, handed.start_line, handed.end_line),
        handed.symbol,
    )
    notes = [f"# {handed.note}"] if handed.note and not handed.is_note else []
    sign = "" if handed.is_diff else "# " if handed.is_note else _SIGNS.get(handed.kind or "", " ")
    body = (handed.text or "").removesuffix("\n").split("\n")
    return [" ".join(filter(None, heading)), *notes, *(sign + line for line in body)]
