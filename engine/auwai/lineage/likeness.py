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


class Lookalikes:
    """Finds the few texts that are worth comparing with another."""

    def __init__(self, texts: Sequence[Features]) -> None:
        self.texts = texts
        self._holders = defaultdict(list)
        for position, features in enumerate(texts):
            for feature in features:
                self._holders[feature].append(position)

    def worth_comparing(self, features: Features) -> Sequence[int]:
        """The positions of all, if they are few; else those of the `candidates`."""
        count = len(self.texts)
        return range(count) if count <= _MOST_SHARING else self.candidates(features)

    def candidates(self, features: Features) -> list[int]:
        """Positions, the likeliest first."""
        votes: Counter[int] = Counter()
        for feature in features:
            if len(sharing := self._holders.get(feature, ())) <= _MOST_SHARING:
                votes.update(sharing)
        # Sorted in full, since the order of a set differs from one process to the next.
        ranked = sorted(votes, key=lambda i: (-votes[i] / (len(self.texts[i]) + len(features)), i))
        return ranked[:_CANDIDATES]


def best_pairs(
    old: Sequence[Features], new: Sequence[Features], least: Callable[[int, int], float]
) -> list[tuple[int, int]]:
    """Positions in each, none twice. `least` says how alike two must be; the pairs that pass it by
    most are taken first."""
    alike, scored = Lookalikes(old), []
    for j, features in enumerate(new):
        for i in alike.candidates(features):
            if (margin := likeness(old[i], features) - least(i, j)) >= 0:
                scored.append((-margin, i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(scored):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return sorted(pairs.items())
