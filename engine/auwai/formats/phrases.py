"""Small pieces of wording that the terminal and the written report share."""

import re

_EMOJI = "\xa9\xae\u203c\u2049\u2122-\u27bf\u2934-\u2b55\U0001f000-\U0001faff"
_JOINING = f"\u0620-\u0dff{_EMOJI}"  # and Arabic to Sinhala
# Controls, Unicode's Default_Ignorable_Code_Point and blank letters; but not a joiner or a style
# where emoji and words need one. The HTML report runs this pattern too, as JavaScript.
UNSEEN = (
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\U00016fe4"
    "\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    f"(?<![{_EMOJI}][\ufe0e\ufe0f])(?<![{_JOINING}\ufe0f][\u200c\u200d](?=[{_JOINING}]))"
)


def spelt_out(text: str) -> str:
    """As one line, in which nothing is invisible."""
    is_plain = text.isascii() and text.isprintable()
    return text if is_plain else re.sub(UNSEEN, lambda m: ascii(m[0])[1:-1], text)


def cut_short(text: str, most: int) -> str:
    return text[:most] + "…" if len(text) > most else text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share(percent: float) -> str:
    """Rounded down, so that 100.0% means all of it."""
    return f"{int(percent * 10 + 1e-6) / 10:.1f}%"


def place(path: str | None, first: int | None, last: int | None = None) -> str:
    lines = f":{first}" + (f"-{last}" if last and last != first else "") if first else ""
    return f"{path}{lines}" if path else "(no known place)"


def counted_callers(certain: int, possible: int) -> str:
    """Empty if there are none."""
    parts = [count(certain, "caller")] * bool(certain)
    parts += [count(possible, "possible caller")] * bool(possible)
    return f"{' and '.join(parts)} outside the change" * bool(parts)
