"""Units that make the same edit, such as one rename in many functions."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from auwai.lineage.differences import Difference

_MOST_WORDS = 12  # an edit with more is its own

_edits: WeakKeyDictionary[Difference, Hashable] = WeakKeyDictionary()


def groups(units: Sequence[Difference]) -> list[list[Difference]]:
    """This only says what to show together. Each unit must still be seen."""
    found = defaultdict(list)
    for unit in units:
        if unit not in _edits:
            _edits[unit] = _edit(unit)
        found[_edits[unit]].append(unit)
    return [group for edit, group in found.items() if edit and len(group) > 1]


def _edit(unit: Difference) -> Hashable:
    if unit.kind == "moved" and unit.new.chunks:
        return unit.kind, *unit.paths
    if unit.kind == "moved":
        return "renamed file"
    if unit.kind in ("layout", "file") and not unit.needs_diff:
        return unit.kind, unit.note
    if unit.kind != "modified":
        return None
    old, new = set(unit.old.text.lines), set(unit.new.text.lines)
    before, after = _words(old - new), _words(new - old)
    gone, come = frozenset(before - after), frozenset(after - before)
    return (gone, come) if 0 < len(gone) + len(come) <= _MOST_WORDS else None


def _words(lines: set[bytes]) -> Counter[bytes]:
    return Counter(re.findall(rb"\w+|\S", b"\n".join(lines)))
