"""A finding's number in the written report, such as H-2: its line's field `numbered`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from auwai.formats import severities
from auwai.formats.fields import Fields, time_order

FIELD = "numbered"
_LETTERS = "ILMHCU"  # by gravity; the last is for a severity that has none
_ORDER = "CHMLIU"


class Number(NamedTuple):
    letter: str
    serial: int

    def __str__(self) -> str:
        return f"{self.letter}-{self.serial}"

    @property
    def order(self) -> tuple[int, int]:
        return _ORDER.index(self.letter), self.serial


class Given(NamedTuple):
    time: str
    number: Number

    def written(self) -> Fields:
        return {"as": str(self.number), "time": self.time}


def letter_of(severity: str | None) -> str:
    return _LETTERS[severities.gravity(severity)]


def latest(lines: Iterable[Fields]) -> Fields | None:
    """The field, of these revisions. It is also written to take a number away."""
    written = (line[FIELD] for line in lines if isinstance(line.get(FIELD), dict))
    ours = (each for each in written if each.keys() == {"as", "time"})
    return max(
        ours, key=lambda each: (time_order(str(each["time"])), str(each["as"])), default=None
    )


def in_finding(line: Fields) -> Given | None:
    match line.get(FIELD):
        case {"as": str(written), "time": str(time)}:
            parts = re.fullmatch(f"([{_ORDER}])-([0-9]{{1,9}})", written)
            return Given(time, Number(parts[1], int(parts[2]))) if parts else None
    return None
