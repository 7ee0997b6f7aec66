"""Finding the lines that mention a name."""

import pytest

from auwai.calls.words import lines_with

LINES = [
    b"def pay(total):",
    b"",
    b"    repay(pay_all, $pay)",
    b"    log(total); this.#secret",
    b"pay",
]


@pytest.mark.parametrize("others", [0, 50])
def test_only_whole_words_count_however_many_names_are_sought(others):
    names = ["pay", "#secret", *(f"absent_{n}" for n in range(others))]
    assert lines_with(LINES, names) == [1, 4, 5]
