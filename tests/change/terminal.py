"""The real command at a real terminal."""

import os
import re
import select
import subprocess
from contextlib import suppress

import click
import pytest

from tests.support import AUWAI, wait_for

termios = pytest.importorskip("termios")

_WAITING = re.compile(r"(\]|:) $")


class Terminal:
    def __init__(self, root, *arguments, rows=40, columns=100):
        self._ours, self._theirs = os.openpty()
        termios.tcsetwinsize(self._theirs, (rows, columns))
        environment = {k: v for k, v in os.environ.items() if k not in ("LINES", "COLUMNS")}
        environment |= {"TERM": "xterm", "NO_COLOR": "", "PYTHONUTF8": "1"}
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs)
        self.process = subprocess.Popen(
            [*AUWAI, *arguments], cwd=root, env=environment, start_new_session=True, **ends
        )
        self.raw = b""
        self.screen = self._until_it_waits()

    def press(self, keys):
        """Returns what is printed in answer, without colours."""
        os.write(self._ours, keys.encode())
        self.screen = self._until_it_waits()
        return self.screen

    def _until_it_waits(self):
        start = len(self.raw)

        def printed():
            while select.select([self._ours], [], [], 0)[0]:
                self.raw += os.read(self._ours, 65536)
            text = click.unstyle(self.raw[start:].decode(errors="replace"))
            return re.sub(r"\r +\r|\r", "", text)

        def is_waiting():
            if self.process.poll() is not None:
                return True
            prompt = _WAITING.search(printed())
            # A key that comes before the terminal is set up for single keys is dropped.
            reads_lines = termios.tcgetattr(self._theirs)[3] & termios.ICANON
            return prompt and (prompt[1] == ":" or not reads_lines)

        wait_for(is_waiting)
        return printed()

    def close(self):
        with suppress(ProcessLookupError):
            self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)
