"""Whether a text is among what scripts printed, in whatever form: numbered, or escaped as JSON."""

import re
from collections.abc import Iterable

# What differs between those forms: escapes, and all that one may stand for.
_FORM = r"\\+(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-f]{2}|[bfnrt])?|[^\w!-~]"


class Printed:
    def __init__(self, outputs: Iterable[str]) -> None:
        self._outputs = [_bare(each) for each in outputs][::-1]

    def holds(self, text: str) -> bool:
        """All its lines, in order, in one output."""
        lines = [_bare(line) for line in text.split("\n")]
        return any(_in_order(lines, output) for output in self._outputs)


def _bare(text: str) -> str:
    from auwai.formats.phrases import UNSEEN

    return re.sub(f"{UNSEEN}|{_FORM}", "", text)


def _in_order(lines: list[str], output: str) -> bool:
    at = 0
    for line in lines:
        if (at := output.find(line, at)) < 0:
            return False
        at += len(line)
    return True
