"""How grave a finding is. Any word may be its severity; these are the ones with a meaning."""

from collections.abc import Iterable

# The gravest first. Words on one line are as grave as each other.
_LEVELS = (
    ("critical", "blocker"),
    ("high", "error", "major"),
    ("medium", "warning", "moderate"),
    ("low", "minor", "note"),
    ("informational", "info", "gas", "none"),
)
KNOWN = tuple(word for level in _LEVELS for word in level)
UNKNOWN = len(_LEVELS)  # the gravity of any other word, and of none: nobody has said it is small
_GRAVITY = {word: UNKNOWN - 1 - n for n, level in enumerate(_LEVELS) for word in level}


def key(severity: str | None) -> str:
    return (severity or "").strip().casefold()


def gravity(severity: str | None) -> int:
    return _GRAVITY.get(key(severity), UNKNOWN)


def rank(severity: str | None) -> tuple[int, bool, str]:
    """For listing: the gravest first, then other words, then none."""
    word = key(severity)
    return KNOWN.index(word) if word in KNOWN else len(KNOWN), not word, word


def meant(severity: str | None, others: Iterable[str] = ()) -> str | None:
    """The known word, or the one of these `others`, that it looks like a misspelling of."""
    if (word := key(severity)) in (*KNOWN, "undetermined", ""):
        return None
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, {*KNOWN, *others} - {word}, 1, 0.65)), None)
