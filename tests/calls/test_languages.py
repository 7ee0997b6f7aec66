"""Each line that calls something says what, after `=>`. A question mark makes that only possible.
No other line may give a call, and `callers` must give the same calls from their other end."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from tests.calls.support import all_calls, indexed

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.txt"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_the_calls_are_those_that_the_sample_names(project, sample):
    paths = indexed(project, sample.read_text())
    expected = {
        (path, number): set(named[1].split())
        for path in paths
        for number, line in enumerate((project.root / path).read_text().split("\n"), 1)
        if (named := re.search(r"(?://|#) => (.*)", line))
    }
    with project.ledger() as ledger:
        outgoing, incoming = all_calls(ledger)
    found = defaultdict(set)
    for call in outgoing:
        names = {call.callee, f"{Path(call.callee_path).stem}:{call.callee}"}
        spelt = {name + ("" if call.certain else "?") for name in names}
        written = spelt & expected.get((call.path, call.line), set())
        found[call.path, call.line].add(max(written or spelt, key=len))
    assert found == expected
    assert incoming == outgoing
