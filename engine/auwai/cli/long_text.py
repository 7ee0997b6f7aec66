"""Text that is too long for an argument: from standard input, or from the user's editor."""

import os
import sys
from contextlib import AbstractContextManager

import click

from auwai.cli import output
from auwai.errors import InputError
from auwai.formats.finding_lines import MAX_BYTES


class Draft(AbstractContextManager["Draft"]):
    """If the block fails, what was typed into the editor is kept in a file."""

    def __init__(self) -> None:
        self._typed: str | None = None
        self._has_read_input = False

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and self._typed:
            from tempfile import NamedTemporaryFile

            with NamedTemporaryFile(prefix="auwai-", suffix=".md", delete=False) as file:
                file.write(self._typed.encode())
            output.note(f"What you wrote is kept in {file.name}")

    def given(self, argument: str | None) -> str | None:
        return self._from_input() if argument == "-" else argument

    def required(self, argument: str | None, start: str = "") -> str:
        if argument is not None:
            return self.given(argument) or ""
        has_editor = any(map(os.environ.get, ("VISUAL", "EDITOR")))
        if not sys.stdin.isatty() and (text := self._from_input()):
            return text
        if not (has_editor or sys.stdin.isatty()):
            raise InputError("there is no text; give it as an argument, or on standard input")
        try:
            edited = click.edit(start, extension=".md", require_save=False)
        except UnicodeError:
            raise InputError("the editor did not save UTF-8; nothing was changed") from None
        self._typed = _tidy(edited or "")
        if self._typed == _tidy(start):
            self._typed = None
            raise InputError("the editor saved no new text; nothing was changed")
        return self._typed

    def _from_input(self) -> str:
        if self._has_read_input:
            raise InputError("only one text can come from standard input")
        self._has_read_input = True
        content = sys.stdin.buffer.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError("the text is over 1 MiB")
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise InputError("standard input is not UTF-8 text; save it as UTF-8")
        return _tidy(text)


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip("\n").rstrip()
