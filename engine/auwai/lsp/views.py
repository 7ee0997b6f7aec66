"""The desk's answers in the protocol's terms: lenses, actions, hovers and diagnostics."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.workspace import PositionCodec

from auwai.formats import severities, source
from auwai.formats.phrases import count, place, share, spelt_out
from auwai.lineage import diffs
from auwai.lsp.desk import Desk
from auwai.lsp.findings import Placed, Spot
from auwai.lsp.pieces import Piece
from auwai.lsp.screen import Buffer
from auwai.reports import markdown_syntax

_CLOSINGS = {"fixed": "Resolve as fixed", "dismissed": "Dismiss", "acknowledged": "Acknowledge"}


class Views:
    """For one answer: it remembers the files that it reads."""

    def __init__(
        self,
        desk: Desk,
        buffer_of: Callable[[Path], Buffer | None],
        uri_of: Callable[[Path], str],
        codec: PositionCodec,
    ) -> None:
        self._desk, self._uri_of, self._codec = desk, uri_of, codec
        self._buffer_of, self._done = cache(buffer_of), desk.sitting.done
        self._saved = cache(lambda path: source.read_lines(desk.root, path))
        self._edits = cache(self._unsaved_edits)

    # Pieces

    def lenses(self, buffer: Buffer) -> Iterator[types.CodeLens]:
        digest = buffer.digest()
        for piece in self._desk.pieces(buffer):
            start = types.Position(piece.heading - 1, 0)
            commands = [types.Command(piece.summary(self._done), "")]
            if piece.state != "unsaved":
                commands += self._offers(buffer, digest, piece, "")
            yield from (types.CodeLens(types.Range(start, start), each) for each in commands)

    def _offers(self, buffer: Buffer, digest: str, piece: Piece, name: str) -> list[types.Command]:
        at = {"uri": self._uri_of(buffer.file), "first": piece.first, "id": piece.id}
        at["digest"], of = digest, name and f" of{name}"
        offers = [] if piece.in_place else [_command(f"Show the diff{of}", "diff", at)]
        if piece.state != "yours" and (piece.in_place or name):
            offers.append(_command(f"Mark{name} as {self._done}", "mark", at))
        if piece.state == "yours" or piece.begun:
            offers.append(_command(f"Undo your mark{of}" if name else "Undo", "undo", at))
        return offers

    def actions(self, buffer: Buffer, first: int, last: int) -> Iterator[types.CodeAction]:
        at = {
            "uri": self._uri_of(buffer.file),
            "first": first,
            "digest": (digest := buffer.digest()),
        }
        lines, offers = at | {"last": last}, []
        is_saved = self._desk.is_saved(buffer)
        touched = self._desk.pieces_at(buffer, first, last) if is_saved else []
        if last > first and touched and all(each.in_place for each in touched):
            offers.append(_command(f"Mark lines {first}-{last} as {self._done}", "mark", lines))
        for piece in touched if last == first or len(touched) == 1 else ():
            offers += self._offers(buffer, digest, piece, f" {spelt_out(piece.name)}")
        if (
            last > first
            and len(touched) > 1
            and any(p.state == "yours" or p.begun for p in touched)
        ):
            offers.append(_command(f"Undo your marks in lines {first}-{last}", "undo", lines))
        yield from (types.CodeAction(each.title, command=each) for each in offers)
        here = {each.finding.id: each for each, _ in self._findings_at(buffer, first, last)}
        for id, each in here.items():
            fixes = [
                _command(f"{verb}: {each.headline()}", "resolve", {"id": id, "status": status})
                for status, verb in _CLOSINGS.items()
            ]
            if is_saved and (each.finding.successor or each.finding.affected):
                fixes.insert(
                    0, _command(f"Re-anchor: {each.headline()}", "reanchor", at | {"id": id})
                )
            kind = types.CodeActionKind.QuickFix
            yield from (types.CodeAction(fix.title, kind, command=fix) for fix in fixes)
        for each in self._lost_in(buffer) if is_saved else ():
            title = f"Re-anchor to the selected lines: {each.headline()}"
            move = _command(title, "reanchor", lines | {"id": each.finding.id})
            yield types.CodeAction(title, command=move)
        if touched:
            onward = _command(f"Go to the next un{self._done} code", "next", at)
            yield types.CodeAction(onward.title, command=onward)

    def hover(self, buffer: Buffer, line: int) -> types.Hover | None:
        parts = [_described(each, spot) for each, spot in self._findings_at(buffer, line, line)]
        for piece in self._desk.pieces_at(buffer, line, line):
            if piece.heading == line and not self._desk.is_sheet(buffer.file):
                diff = self._desk.diff(piece) if piece.state != "unsaved" else ""
                rows = markdown_syntax.block(diff.rstrip("\n").split("\n"), "diff") if diff else ()
                parts.append("\n".join([markdown_syntax.text(piece.summary(self._done)), *rows]))
        shown = types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(parts))
        return types.Hover(shown) if parts else None

    def gutter(self, buffer: Buffer) -> dict[str, list[tuple[int, int]]]:
        """Ranges of lines, by state."""
        states: dict[int, str] = {}
        for piece in sorted(self._desk.pieces(buffer), key=lambda each: each.state != "yours"):
            states |= dict.fromkeys(range(piece.first, piece.last + 1), piece.state)
            states |= {n: "yours" for first, last in piece.begun for n in range(first, last + 1)}
        ranges: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for line, state in sorted(states.items()):
            first = ranges[state].pop()[0] if states.get(line - 1) == state else line
            ranges[state].append((first, line))
        return dict(ranges)

    # Findings

    def _unsaved_edits(self, path: str) -> diffs.Comparison | None:
        buffer, saved = self._buffer_of(self._desk.root / path), self._saved(path)
        is_edited = buffer and saved and buffer.lines and buffer.lines != saved
        return diffs.Comparison(saved, buffer.lines) if buffer and saved and is_edited else None

    def _location(self, spot: Spot) -> types.Location | None:
        """Of its text, less the indentation. None unless it is in a file of the repository."""
        if (saved := self._saved(spot.path)) is None:
            return None
        buffer, edits = self._buffer_of(file := self._desk.root / spot.path), self._edits(spot.path)
        rows = [min(line, len(saved)) - 1 for line in (spot.first, spot.last)]
        lines = (buffer.lines if buffer else saved) or [b""]
        rows = [max(0, min(edits.follow(row) if edits else row, len(lines) - 1)) for row in rows]
        top, bottom = (source.as_text(lines[row]) for row in sorted(rows))
        start = types.Position(min(rows), len(top) - len(top.lstrip(" \t")))
        end = types.Position(max(rows), self._codec.client_num_units(bottom))
        return types.Location(self._uri_of(file), types.Range(start, end))

    def _findings_at(self, buffer: Buffer, first: int, last: int) -> Iterator[tuple[Placed, Spot]]:
        path = self._desk.path_of(buffer.file)
        for each in self._desk.findings():
            for spot in each.spots:
                at = self._location(spot) if spot.path == path else None
                if at and at.range.start.line < last and first <= at.range.end.line + 1:
                    yield each, spot
                    break

    def _lost_in(self, buffer: Buffer) -> Iterator[Placed]:
        """The stale findings of this file whose code nothing resembles any more."""
        for each in self._desk.findings():
            found = each.finding
            is_lost = found.stale and not (found.successor or found.unit)
            if is_lost and found.path == self._desk.path_of(buffer.file):
                yield each

    def diagnostics(self) -> dict[str, list[types.Diagnostic]]:
        by_uri = defaultdict(list)
        for each in self._desk.findings():
            places = list(filter(None, map(self._location, each.spots)))
            labels = ", ".join(each.labels())
            for at in places:
                others = (other for other in places if other is not at)
                related = [types.DiagnosticRelatedInformation(o, "also here") for o in others]
                by_uri[at.uri].append(
                    types.Diagnostic(
                        at.range,
                        each.headline() + (labels and f" ({labels})"),
                        _severity(each.finding.severity),
                        code=each.finding.id,
                        source="auwai",
                        related_information=related or None,
                    )
                )
        return by_uri

    def listed(self) -> Iterator[dict[str, Any]]:
        """For a list of findings, the gravest first."""
        for each in sorted(
            self._desk.findings(), key=lambda each: severities.rank(each.finding.severity)
        ):
            yield {
                "id": each.finding.id,
                "headline": each.headline(),
                "labels": each.labels(),
                "severity": _severity(each.finding.severity),
                "place": spelt_out(place(*each.spots[0]) if each.spots else place(None, None)),
                "location": next(filter(None, map(self._location, each.spots)), None),
            }

    def coverage(self) -> dict[str, str]:
        """By anyone, as `auwai status` has it."""
        base, status = self._desk.sitting.base, self._desk.sitting.status()
        subject = f"the change since {base}" if base else "the repository"
        return {
            "short": f"{share(status.percent)} {self._done}",
            "long": f"Of {subject}, by anyone; {count(status.findings, 'open finding')}",
        }


def _command(title: str, name: str, order: dict[str, Any]) -> types.Command:
    return types.Command(title, f"auwai.{name}", arguments=[order])


def _severity(severity: str | None) -> types.DiagnosticSeverity:
    gravity, medium = severities.gravity(severity), severities.gravity("medium")
    if gravity in (medium, severities.UNKNOWN):
        return types.DiagnosticSeverity.Warning
    is_grave = gravity > medium
    return types.DiagnosticSeverity.Error if is_grave else types.DiagnosticSeverity.Information


def _described(placed: Placed, here: Spot) -> str:
    found = placed.finding
    about = ", ".join([*placed.labels(), *filter(None, [found.author, found.id])])
    title = markdown_syntax.prose(found.title or "Finding")
    body = (line for each in placed.paragraphs(here) for line in markdown_syntax.paragraphs(each))
    return "\n".join([f"**{title}** ({markdown_syntax.text(about)})", *body])
