"""Small pieces of wording that the terminal and the written report share."""

import re

# Controls, and the marks that reorder or hide text: they would be obeyed rather than shown.
_UNPRINTABLE = (
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff]"
)


def spelt_out(text: str) -> str:
    """As one line, in which nothing is invisible."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda m: ascii(m[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share(percent: float) -> str:
    """Rounded down, so that 100.0% means all of it."""
    return f"{int(percent * 10 + 1e-6) / 10:.1f}%"


def place(path: str | None, first: int | None, last: int | None = None) -> str:
    lines = f":{first}" + (f"-{last}" if last and last != first else "") if first else ""
    return f"{path}{lines}" if path else "(no known place)"
