"""Targets for what agents send. No line may be credited unless its text was shown.

No command is run. Each line of the scene's files is unlike all others, so its text tells where it
is from.
"""

import os
import re
from contextlib import chdir, contextmanager, suppress
from functools import partial
from pathlib import Path

from auwai.adapters import shell as commands
from auwai.adapters import sightings, transcripts
from auwai.adapters.adapter import Call, Command, Output
from auwai.adapters.places import Places
from auwai.agents import hook
from auwai.errors import InputError
from auwai.ledger import credit
from auwai.ledger.shifted_lines import Shifts
from tests.support import Project

FILES = {
    "a.py": "def a():\n    one = 1\n\n    return one\n\n\ndef b():\n    two = 2\n    return two\n",
    "src/b.py": "def c():\n    three = 3\n    return three",
    "src/c d.txt": "\ufefffirst é\r\nsecond\r\n",
    "empty.py": "",
}
_MARKERS = ("…9 tokens truncated…", "\n... [9 characters truncated] ...\n", "", "\n")


class Scene:
    def __init__(self, ledger):
        self.ledger, self.work, self.root = ledger, ledger._work, ledger.root
        self.places, self.shifts = Places(self.root), Shifts(self.work.db, self.root)

    def credited(self, call, shifts=None):
        """The text of the lines."""
        sources, seen = self.work.sources(), sightings.of_call(call, self.places, shifts)
        return {
            line.decode().strip()
            for chunk, spans in credit.matching(self.work.db, sources, seen).items()
            for first, last in spans
            for line in sources.text(chunk).split(b"\n")[first : last + 1]
        } - {""}


@contextmanager
def _scene(check, folder):
    project = Project(folder / "project")
    for name, text in FILES.items():
        project.write(name, text)
    project.commit()
    # So that inputs can name the root, as ".".
    with chdir(project.root), project.ledger(warn=None) as ledger:
        ledger.index()
        yield partial(check, Scene(ledger))


def _assert_shown(lines, text):
    assert not [line for line in lines if line not in text], "credit for what was not shown"


def _command(scene, data, in_powershell):
    """The first line is the command, with ¶ for a line end. Its output is what we foresee, and
    each three bytes of the second line cut something out of that."""
    script, _, cuts = data.partition(b"\n")
    script = script.decode(errors="replace").replace("¶", "\n")
    blocks = commands.expected(script, scene.places, scene.root, in_powershell)
    lines = [line for block in blocks for line in block]
    for line in lines:
        assert FILES[line.path].lstrip("\ufeff").splitlines()[line.number - 1] == line.text
    output = "\n".join(line.printed for line in lines)
    for start, length, marker in zip(cuts[:30:3], cuts[1::3], cuts[2::3], strict=False):
        start %= len(output) + 1
        output = output[:start] + _MARKERS[marker % 4] + output[start + length % 32 :]
    shown = Output([Command(script, powershell=in_powershell)], output)
    earned = scene.credited(Call("s", "1", ".", [shown]), scene.shifts)
    _assert_shown(earned, output)
    return bool(earned)


def _payload(scene, data):
    try:
        [call] = hook.calls_of(data) or [Call("", "", "", [])]
    except InputError:
        return False
    earned = scene.credited(call)
    _assert_shown(earned, _unescaped(data))
    # The hook writes to whichever ledger it finds, so it must find no other.
    if Path(os.path.realpath(call.cwd.replace("\0", "0"))).is_relative_to(scene.root):
        with suppress(InputError):
            hook.credit(data)
            assert not hook.credit(data)["chunks"], "a call counts twice"
    return bool(earned)


def _transcript(scene, data):
    file = scene.root.parent / "session.jsonl"
    file.write_bytes(data)
    scene.ledger.backfill(file)
    assert not scene.ledger.backfill(file).calls, "a call counts twice"
    earned = set()
    if transcript := transcripts.identify(file):
        for call in transcript.calls():
            earned |= scene.credited(call, scene.shifts)
    _assert_shown(earned, _unescaped(data))
    return bool(earned)


def _unescaped(data):
    return re.sub(
        r"\\u([0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)), data.decode(errors="replace")
    )


shell = partial(_scene, partial(_command, in_powershell=False))
powershell = partial(_scene, partial(_command, in_powershell=True))
payload = partial(_scene, _payload)
transcript = partial(_scene, _transcript)
