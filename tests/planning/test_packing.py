import random

import pytest

from auwai.planning.packing import pack
from auwai.planning.shelf import Items


def items(sizes, per_file=5):
    return [
        Items(f"d{n // per_file // 4:04}/f{n // per_file:04}.py", "source", False, [str(n)], [size])
        for n, size in enumerate(sizes)
    ]


SIZES = {
    "small": lambda rng: [rng.randint(0, 80) for _ in range(2000)],
    "up to half": lambda rng: [rng.randint(1, 500) for _ in range(300)],
    "up to the budget": lambda rng: [rng.randint(1, 1000) for _ in range(300)],
    "about half": lambda rng: [rng.randint(350, 650) for _ in range(300)],
    "small, then large": lambda rng: [20] * 1000 + [600] * 50,
    "some too large": lambda rng: [rng.randint(1, 1300) for _ in range(300)],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SIZES)
def test_segments_fit_and_average_80_percent(shape, seed):
    sizes = SIZES[shape](random.Random(seed))
    segments = list(pack(items(sizes), 1000))
    assert sorted(int(id) for s in segments for id in s.chunk_ids) == list(range(len(sizes)))
    for segment in segments:
        numbers = list(map(int, segment.chunk_ids))
        assert numbers == sorted(numbers)
        assert segment.tokens == sum(sizes[n] for n in numbers)
        assert segment.oversized == (segment.tokens > 1000)
        assert len(numbers) == 1 or not segment.oversized
    fitting = [s.tokens for s in segments if not s.oversized]
    assert sum(fitting) / len(fitting) >= 800


def test_files_stay_whole_and_in_order_where_they_can():
    segments = list(pack(items([90] * 40), 1000))
    assert [s.chunk_ids for s in segments] == [
        [str(n) for n in range(start, start + 10)] for start in (0, 10, 20, 30)
    ]
    assert [s.partition for s in segments] == ["d0000/", "d0000/", "d0001/", "d0001/"]


@pytest.mark.parametrize("sizes", [[90] * 40, [600] * 10 + [300] * 10])
def test_changed_code_comes_first(sizes):
    *rest, last = items(sizes)
    first = next(pack([*rest, last._replace(changed=True)], 1000))
    assert (first.kind, first.chunk_ids[0]) == ("changed", last.ids[0])
