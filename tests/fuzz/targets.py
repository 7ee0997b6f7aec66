"""What can be fuzzed. A target makes its scene in an empty folder, and gives a check. The check
takes any bytes and asserts what must hold. It returns whether they came to anything, such as credit
or a table, which tells a live seed from one that has rotted."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from tests.fuzz import agents, logs, packs, texts

Check = Callable[[bytes], bool]
INPUTS = Path(__file__).parent / "inputs"
_REPEATED = re.compile("«(.+?)»".encode(), re.DOTALL)


class Target(NamedTuple):
    scene: Callable[[Path], AbstractContextManager[Check]]
    is_json: bool = False  # one value, or one to a line


def _plain(check):
    return lambda folder: nullcontext(check)


TARGETS = {
    "shell": Target(agents.shell),
    "powershell": Target(agents.powershell),
    "payload": Target(agents.payload, is_json=True),
    "transcript": Target(agents.transcript, is_json=True),
    "log": Target(logs.log, is_json=True),
    "pack": Target(packs.pack),
    "sql": Target(_plain(texts.sql)),
    "notebook": Target(_plain(texts.notebook), is_json=True),
    "markup": Target(_plain(texts.markup)),
    "markdown": Target(_plain(texts.markdown)),
    "date": Target(_plain(texts.date)),
}


def kept(name):
    """The files `seed-*`, which we wrote, and the inputs that once showed a fault."""
    return sorted((INPUTS / name).iterdir())


def stretched(data, size):
    """With what stands «so» repeated, to about this many bytes."""
    times = size // max(sum(map(len, _REPEATED.findall(data))), 1)
    return _REPEATED.sub(lambda part: part[1] * max(times, 1), data)
