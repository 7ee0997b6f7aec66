"""What one can do in `auwai review` without leaving the code that is on the screen."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from auwai.cli import output, views
from auwai.cli.output import count, paint
from auwai.cli.paging import page
from auwai.errors import InputError, TargetError
from auwai.store import Handed, Ledger, Sitting

# These take FILE:LINE. The others take +LINE, as vi does.
_WITH_COLON = {"code": ["--goto"], "codium": ["--goto"], "cursor": ["--goto"]}
_WITH_COLON |= {"subl": [], "zed": [], "hx": []}


def choose_file(sitting: Sitting, at: int) -> bool:
    """Whether one was chosen. It is then at this position of the queue."""
    left = Counter(sitting.path_of[id] for id in sitting.queue[at:] if id not in sitting.accepted)
    rows = enumerate(left.items(), 1)
    page(
        [
            output.joined(f"{n:>4}", path, paint(count(k, sitting.noun), dim=True))
            for n, (path, k) in rows
        ]
    )
    if number := _ask_number("File (nothing stays here): ", range(1, len(left) + 1)):
        sitting.bring_forward(list(left)[number - 1], at)
    return bool(number)


def list_callers(sitting: Sitting, shown: Handed) -> None:
    try:
        calls = sitting.callers(shown.id)
    except InputError as error:
        output.error(str(error))
        return
    if not calls:
        output.line("No call to it was found. A framework or another program may call it.")
        return
    page(
        [
            output.joined(
                paint("read  ", fg="green") if call.read else paint("unread", dim=True),
                views.place(call.call_path, call.line),
                call.symbol,
                paint("" if call.certain else "possibly", fg="yellow"),
            )
            for call in calls
        ]
    )


def open_editor(root: Path, shown: Handed) -> None:
    """If the code is edited there, accepting it shows it again."""
    file, line = root / shown.path, max(shown.start_line, 1)
    if not file.is_file():
        output.line(f"{shown.path} is not there to open.")
        return
    named = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        editor = shlex.split(named) or ["vi"]
        before = _WITH_COLON.get(Path(editor[0]).stem)
        place = [f"+{line}", str(file)] if before is None else [*before, f"{file}:{line}"]
        subprocess.run([*editor, *place], check=False)
    except (OSError, ValueError) as error:
        output.error(f"{named} could not be started ({error}); set EDITOR")


def record(sitting: Sitting, shown: Sequence[Handed], main: Handed) -> None:
    """On the `main` one, unless a line of another is named."""
    placed = [each for each in shown if each.kind not in ("removed", "file", "dropped")]
    lines = {n: each for each in placed for n in range(each.start_line, each.end_line + 1)}
    line = None
    try:
        if not (text := _ask_line("Finding (nothing cancels): ")):
            return
        if len(lines) > 1:
            line = _ask_number(f"Line, {min(lines)} to {max(lines)} (optional): ", lines)
        severity = _ask_line("Severity (optional): ") or None
        title = _ask_line("Title (optional): ") or None
    except KeyboardInterrupt:
        output.line(" cancelled")
        return
    try:
        on = lines[line] if line else main
        found = sitting.record(on.id, text, line=line, severity=severity, title=title)
    except (InputError, TargetError) as error:
        output.error(f"{error}. Not recorded: {text}")
        return
    on.findings.append(found)
    views.finding(found)


def reply(ledger: Ledger, shown: Sequence[Handed]) -> None:
    found = list({finding.id: finding for each in shown for finding in each.findings}.values())
    if not found:
        output.line("There is no finding here; f records one.")
        return
    if len(found) > 1:
        output.table(
            [f"{n:>4}", f.id, f.title or f.text.partition("\n")[0]] for n, f in enumerate(found, 1)
        )
    try:
        numbers = range(1, len(found) + 1)
        number = _ask_number("Finding (nothing cancels): ", numbers) if len(found) > 1 else 1
        text = number and _ask_line("Reply (nothing cancels): ")
    except KeyboardInterrupt:
        output.line(" cancelled")
        return
    try:
        if number and text:
            views.finding(ledger.comment(found[number - 1].id, text))
    except (InputError, TargetError) as error:
        output.error(f"{error}. Not recorded: {text}")


def _ask_line(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        output.line()
        return ""


def _ask_number(prompt: str, allowed: Collection[int]) -> int | None:
    while answer := _ask_line(prompt):
        if answer.isdecimal() and len(answer) < 16 and int(answer) in allowed:
            return int(answer)
    return None
