"""What an editor may ask for and do. It knows nothing of the protocol, and is for one thread."""

from collections.abc import Collection
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.findings.recording import Said
from auwai.formats import source
from auwai.lsp import findings, pieces, sheets
from auwai.lsp.findings import Placed
from auwai.lsp.pieces import Piece
from auwai.lsp.screen import Buffer, Screen
from auwai.review.sitting import stamp
from auwai.store import Ledger


class Destination(NamedTuple):
    file: Path
    line: int


class _Known(NamedTuple):
    saved: list[bytes]
    pieces: list[Piece]


class Desk:
    def __init__(self, ledger: Ledger, base: str | None, screen: Screen) -> None:
        self.ledger, self.root, self._screen = ledger, ledger.root, screen
        try:
            self.sitting = ledger.sitting(base=base)
            freshness.index_if_none(self.sitting.work)
        except BaseException:
            ledger.close()
            raise
        self._sheets = sheets.Sheets(self.sitting.work.repo.folder)
        self._known: dict[str, _Known] = {}
        self._findings: list[Placed] | None = None
        self._is_behind = False
        self._state = self.sitting.state()

    def close(self) -> None:
        self._sheets.close()
        self.ledger.close()

    # Following

    def is_detached(self) -> bool:
        return self.sitting.work.db.is_detached()

    def catch_up(self, saved: Collection[str] | None, *, ask_git: bool = False) -> bool:
        """These files may have been saved; None for any. Whether to look again."""
        self.ledger.catch_up(saved)
        before, self._state = self._state, self.sitting.state(None if ask_git else self._state[1])
        if is_news := self._state != before or saved != set():
            self.forget()
        return is_news

    def forget(self) -> None:
        self._known, self._findings, self._is_behind = {}, None, True

    # Looking

    def path_of(self, file: Path) -> str | None:
        return file.relative_to(self.root).as_posix() if file.is_relative_to(self.root) else None

    def _look_again(self) -> None:
        if self._is_behind:
            with self.sitting.looking(afresh=True):
                self._is_behind = False

    def _saved(self, path: str) -> _Known:
        saved = source.read_lines(self.root, path) or []
        if path in self._known and self._known[path].saved != saved:
            self.forget()
        if path not in self._known:
            self._look_again()
            self._known[path] = _Known(saved, pieces.of_file(self.sitting, path, saved))
        return self._known[path]

    def pieces(self, buffer: Buffer) -> list[Piece]:
        """At their lines in the buffer."""
        if sheet := self._sheets.by_file.get(buffer.file):
            now = self._saved(sheet.piece.handed[0].path).pieces
            alive = (each for each in now if each.id == sheet.piece.id)
            return [replace(sheet.piece, state=each.state, others=each.others) for each in alive]
        if not (path := self.path_of(buffer.file)):
            return []
        saved, found = self._saved(path)
        return found if self.is_saved(buffer) else list(pieces.followed(found, saved, buffer.lines))

    def pieces_at(self, buffer: Buffer, first: int, last: int) -> list[Piece]:
        """The innermost first."""
        found = (each for each in self.pieces(buffer) if each.first <= last and first <= each.last)
        return sorted(found, key=lambda each: each.last - each.first)

    def is_sheet(self, file: Path) -> bool:
        return file in self._sheets.by_file

    def is_saved(self, buffer: Buffer) -> bool:
        if sheet := self._sheets.by_file.get(buffer.file):
            return sheet.buffer == buffer
        path = self.path_of(buffer.file)
        return path is not None and source.read_lines(self.root, path) == buffer.lines

    def findings(self) -> list[Placed]:
        if self._findings is None:
            self._look_again()
            self._findings = findings.placed(self.sitting)
        return self._findings

    def diff(self, piece: Piece) -> str:
        """To look at beside the source: a unit's own, or what changed in a chunk since its read."""
        if not piece.in_place:
            if not self._screen.is_reported:  # such an editor may be unable to open a sheet
                self.opened(self._sheets.of(piece).buffer)
            return sheets.text_of(piece)
        changed = (each.id for each in piece.handed if each.changed and not each.kind)
        try:
            return "".join(d.diff for id in changed for d in self.ledger.diff(id, remember=False))
        except TargetError:  # its old text is lost
            return ""

    def opened(self, buffer: Buffer) -> None:
        if self.is_sheet(buffer.file) and not self._screen.is_reported:
            self._screen.note(buffer, range(1, len(buffer.lines) + 1))

    def sheet(self, piece: Piece) -> Destination:
        return Destination(self._sheets.of(piece).buffer.file, 1)

    def next(self, buffer: Buffer | None, line: int) -> Destination | None:
        """What is left further down this file, then in the files after it, and round again."""
        path = self.path_of(buffer.file) if buffer else None
        if buffer and (sheet := self._sheets.by_file.get(buffer.file)):
            path = sheet.piece.handed[0].path
            later = list(dropwhile(lambda p: p.id != sheet.piece.id, self._in_order(path)))[1:]
        else:
            later = [each for each in self._in_order(path) if each.first > line] if path else []
        if found := self._first_left(later):
            return found
        paths = list(dict.fromkeys(self.sitting.path_of[id] for id in self.sitting.left()))
        start = paths.index(path) + 1 if path in paths else 0
        places = (self._first_left(self._in_order(each)) for each in paths[start:] + paths[:start])
        return next(filter(None, places), None)

    def _in_order(self, path: str) -> list[Piece]:
        return sorted(self._saved(path).pieces, key=lambda each: each.first)

    def _first_left(self, found: list[Piece]) -> Destination | None:
        if not (piece := next((each for each in found if each.state != "yours"), None)):
            return None
        in_source = Destination(self.root / piece.handed[0].path, piece.first)
        return in_source if piece.in_place else self.sheet(piece)

    # Marking

    def mark(self, buffer: Buffer, piece: Piece) -> Destination | None:
        """If it has a diff that was not seen, nothing is marked, and that is where to go."""
        self.require_saved(buffer)
        if piece.in_place:
            self._require_seen(buffer, piece.first, piece.last)
        else:
            sheet = self._sheets.of(piece)
            if line := self._screen.first_unseen(sheet.buffer, 1, sheet.piece.last):
                return Destination(sheet.buffer.file, line)
        self.sitting.accept_seen({each.id: stamp(each) for each in piece.handed})
        return None

    def mark_lines(self, buffer: Buffer, first: int, last: int) -> None:
        """Of a change, only whole units can be marked."""
        path = self.require_saved(buffer)
        self._require_seen(buffer, first, last)
        touched = self.pieces_at(buffer, first, last)
        if not all(each.in_place for each in touched):
            raise InputError("these lines do not show all that there is to see; open the diff")
        if not (self.sitting.base or self.is_sheet(buffer.file)):
            self.sitting.accept_lines(path, first, buffer.text(first, last))
        elif inside := [each for each in touched if first <= each.first and each.last <= last]:
            self.sitting.accept_seen({h.id: stamp(h) for each in inside for h in each.handed})
        else:
            raise InputError(
                f"a {self.sitting.noun} is {self.sitting.done} whole; select all of it"
            )

    def undo(self, buffer: Buffer, chosen: list[Piece]) -> None:
        self.require_saved(buffer)
        self.sitting.undo(*(each.id for piece in chosen for each in piece.handed))

    def record(self, buffer: Buffer, first: int, last: int, said: Said) -> None:
        path = self.require_saved(buffer)
        if sheet := self._sheets.by_file.get(buffer.file):
            self.sitting.record_on(sheet.piece.id, said)
        elif not (lines := buffer.text(first, last)):
            raise InputError(f"{path} has no line {first}")
        else:
            self.sitting.record_at(path, first, lines, said)

    def require_saved(self, buffer: Buffer) -> str:
        """Its path."""
        if not (path := self.path_of(buffer.file)):
            raise InputError(f"{buffer.file} is outside {self.root}")
        if self.is_saved(buffer):
            return path
        if not source.is_utf8(source.read_bytes(self.root, path) or b""):
            raise InputError(
                f"{path} is not UTF-8, so the editor's text cannot be compared with "
                f"it; use `auwai read` or `auwai record`"
            )
        raise InputError(f"the editor's text of {path} is not what is on disk; save or reload it")

    def _require_seen(self, buffer: Buffer, first: int, last: int) -> None:
        if self._screen.is_reported and (line := self._screen.first_unseen(buffer, first, last)):
            raise InputError(f"line {line} has not been on the screen yet, so nothing was marked")
