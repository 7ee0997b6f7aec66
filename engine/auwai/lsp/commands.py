"""The commands that lenses, code actions and editors' own keys run. Lines count from 1."""

from collections.abc import Callable
from dataclasses import dataclass

from auwai.errors import InputError, TargetError
from auwai.findings.recording import Said
from auwai.lsp.desk import Desk, Destination
from auwai.lsp.pieces import Piece
from auwai.lsp.screen import Buffer


@dataclass(frozen=True)
class Order:
    """The one argument of every command. Each takes the fields that it needs."""

    uri: str | None = None
    first: int = 1
    last: int | None = None
    id: str | None = None  # of a piece, or of a finding
    digest: str | None = None  # of the buffer in which the command was offered
    lines: list[str] | None = None  # as they were when a finding was begun
    text: str | None = None
    title: str | None = None
    severity: str | None = None
    status: str = "fixed"

    @property
    def end(self) -> int:
        return max(self.first, self.last or 0)


Outcome = Destination | str | None  # where to go, or what to say


def _held(buffer: Buffer | None, order: Order) -> Buffer:
    if not buffer:
        raise InputError("the command needs the uri of an open file")
    if order.first < 1:
        raise InputError("lines count from 1")
    is_same = order.lines is None or buffer.text(order.first, order.end) == order.lines
    if not is_same or order.digest not in (None, buffer.digest()):
        raise TargetError("that code has changed since it was shown; look again", "changed")
    return buffer


def _chosen(desk: Desk, buffer: Buffer, order: Order) -> list[Piece]:
    desk.require_saved(buffer)
    found = desk.pieces_at(buffer, order.first, order.end)
    if not (found := [each for each in found if order.id in (None, each.id)]):
        raise TargetError(f"nothing here is to be {desk.sitting.done}, or it has changed since")
    return found if order.end > order.first else found[:1]


def mark(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    """Several lines, or the piece at one."""
    buffer = _held(buffer, order)
    piece = _chosen(desk, buffer, order)[0]
    if order.end == order.first:
        return desk.mark(buffer, piece)
    desk.mark_lines(buffer, order.first, order.end)
    return None


def undo(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    buffer = _held(buffer, order)
    desk.undo(buffer, _chosen(desk, buffer, order))
    return None


def diff(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    return desk.sheet(_chosen(desk, _held(buffer, order), order)[0])


def go_on(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    return desk.next(buffer, order.first) or f"nothing is left for you: all is {desk.sitting.done}"


def record(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    said = Said(order.text, order.title, severity=order.severity)
    desk.record(_held(buffer, order), order.first, order.end, said)
    return None


def resolve(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    desk.ledger.resolve(order.id or "", order.status, reason=order.text)
    return None


def reanchor(desk: Desk, buffer: Buffer | None, order: Order) -> Outcome:
    """To what took its code's place; with `last`, to the lines that are named."""
    buffer = _held(buffer, order)
    path, lines = desk.require_saved(buffer), buffer.text(order.first, order.end)
    target = desk.sitting.target(path, order.first, lines) if order.last else None
    desk.ledger.reanchor(order.id or "", target)
    return None


Command = Callable[[Desk, Buffer | None, Order], Outcome]
COMMANDS: dict[str, Command] = {
    f"auwai.{each.__name__}": each for each in (mark, undo, diff, record, resolve, reanchor)
} | {"auwai.next": go_on}
