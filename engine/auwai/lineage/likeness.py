"""The rule for when one passage may have become another, and finding such pairs quickly."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from functools import cached_property
from typing import Generic, TypeVar

from auwai.lineage.passage import Passage

Kind = TypeVar("Kind", bound=Passage)
Item = TypeVar("Item", bound=Hashable)

ALIKE = 0.5
ALIKE_BY_NAME = 0.25  # is enough where the name is the same
# A feature that more texts share than this names no candidates, which keeps the search linear.
_MOST_SHARING = 25
_CANDIDATES = 5


def likeness(one: Set[Hashable], other: Set[Hashable]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def margin(old: Passage, new: Passage) -> float:
    """How much more alike they are than they must be. Below 0 they are unrelated."""
    one, other = (each.version.symbol.rpartition(".")[2] for each in (old, new))
    least = ALIKE_BY_NAME if one and one == other else ALIKE
    return likeness(old.features, new.features) - least


class _Lookalikes:
    """Finds the few texts that are worth comparing with another."""

    def __init__(self, texts: Sequence[Set[Hashable]]) -> None:
        self._texts = texts
        self._holders = defaultdict(list)
        for position, features in enumerate(texts):
            for feature in features:
                self._holders[feature].append(position)

    def of(self, features: Set[Hashable]) -> list[int]:
        votes: Counter[int] = Counter()
        for feature in features:
            if len(sharing := self._holders.get(feature, ())) <= _MOST_SHARING:
                votes.update(sharing)
        # Sorted in full, since the order of a set differs from one process to the next.
        ranked = sorted(votes, key=lambda i: (-votes[i] / (len(self._texts[i]) + len(features)), i))
        return ranked[:_CANDIDATES]


class Candidates(Generic[Kind]):
    """Passages, in order, among which another's counterpart is looked for."""

    def __init__(self, passages: Iterable[Kind]) -> None:
        self.all = list(passages)

    @cached_property
    def by_symbol(self) -> dict[str, "Candidates[Kind]"]:
        named = defaultdict(list)
        for each in self.all:
            named[each.version.symbol].append(each)
        return {symbol: Candidates(each) for symbol, each in named.items()}

    @cached_property
    def _alike(self) -> _Lookalikes:
        return _Lookalikes([each.words for each in self.all])

    def ranked(self, other: Passage) -> list[Kind]:
        """The likeliest first; of two as likely, the nearer and then the earlier."""
        found = self.all
        if len(found) > _MOST_SHARING:
            at = bisect_left(found, other.start_line, key=lambda each: each.start_line)
            near = {0, max(at - 1, 0), min(at, len(found) - 1)}
            found = [found[n] for n in sorted(near.union(self._alike.of(other.words)))]
        if len(found) == 1:
            return found  # without fetching any text
        return sorted(
            found,
            key=lambda p: (-likeness(other.words, p.words), abs(p.start_line - other.start_line)),
        )


class Pairs(Generic[Item]):
    """Pairs old things with new ones, none twice. Each rule takes what the earlier ones left."""

    def __init__(self, old: Iterable[Item], new: Iterable[Item]) -> None:
        self.old, self.new = list(old), list(new)  # those that are left
        self.found: dict[Item, Item] = {}

    def by_key(self, key: Callable[[Item], Hashable]) -> None:
        waiting = defaultdict(list)
        for each in reversed(self.new):
            waiting[key(each)].append(each)
        self._take((each, waiting[key(each)].pop()) for each in self.old if waiting[key(each)])

    def by_likeness(
        self, features: Callable[[Item], Set[Hashable]], margin: Callable[[Item, Item], float]
    ) -> None:
        """The pairs with the widest `margin` first."""
        if self.old and self.new:
            alike = _Lookalikes(list(map(features, self.old)))
            scored = sorted(
                (-margin(self.old[i], new), i, j)
                for j, new in enumerate(self.new)
                for i in alike.of(features(new))
            )
            self._take((self.old[i], self.new[j]) for score, i, j in scored if score <= 0)

    def _take(self, pairs: Iterable[tuple[Item, Item]]) -> None:
        taken = set()
        for old, new in pairs:
            if old not in self.found and new not in taken:
                self.found[old] = new
                taken.add(new)
        self.old = [each for each in self.old if each not in self.found]
        self.new = [each for each in self.new if each not in taken]
