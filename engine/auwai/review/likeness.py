"""Finding which of many old texts became which of many new ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence, Set
from itertools import pairwise

# A feature that more texts share than this names no candidates, which keeps the search linear.
_MOST_SHARING = 25
_CANDIDATES = 5

Features = Set[Hashable]


def of_code(text: bytes) -> Features:
    """Neighbouring tokens: they outlast new names and new line breaks."""
    return set(pairwise(re.findall(rb"\w+|\S", text)))


def likeness(one: Features, other: Features) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def best_pairs(
    old: Sequence[Features], new: Sequence[Features], least: Callable[[int, int], float]
) -> list[tuple[int, int]]:
    """Positions in each, none twice. `least` says how alike two must be; the pairs that pass it by
    most are taken first."""
    holders = defaultdict(list)
    for position, features in enumerate(old):
        for feature in features:
            holders[feature].append(position)
    scored = []
    for j, features in enumerate(new):
        votes: Counter[int] = Counter()
        for feature in features:
            if len(sharing := holders.get(feature, ())) <= _MOST_SHARING:
                votes.update(sharing)
        # Sorted in full, since the order of a set differs from one process to the next.
        for i in sorted(votes, key=lambda i: (-votes[i] / (len(old[i]) + len(features)), i))[
            :_CANDIDATES
        ]:
            if (margin := likeness(old[i], features) - least(i, j)) >= 0:
                scored.append((-margin, i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(scored):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return sorted(pairs.items())
