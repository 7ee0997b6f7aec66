"""Past a few dozen chunks in a file, only the likeliest are compared. The answers must hold."""

import multiprocessing

import pytest

from auwai.ledger import texts
from auwai.review import reading

COUNT = 80


def source(name="step", sign="+", order=range(COUNT)):
    return "".join(
        f"def {name}_{n}(a):\n    left_{n} = a {sign} right_{n}\n    return left_{n}\n\n\n"
        for n in order
    )


@pytest.fixture
def marked(project):
    project.write("a.py", source())
    project.put_findings(*({"path": "a.py", "line": 5 * n + 2, "text": n} for n in range(COUNT)))
    project.call("index")
    project.call("read", "a.py")
    return project


def test_each_renamed_function_succeeds_its_own(marked):
    marked.write("a.py", source("stage", "-", reversed(range(COUNT))))
    symbols = {chunk.id: chunk.symbol for chunk in marked.call("chunks")}
    found = {each.text: symbols[each.successor] for each in marked.call("findings", stale=True)}
    assert found == {str(n): f"stage_{n}" for n in range(COUNT)}


def test_each_namesake_is_compared_with_its_own_past(project):
    def overloads(sign):
        return "".join(f"def f(a):\n    return a {sign} only_{n}\n\n\n" for n in range(COUNT))

    project.write("a.py", overloads("+"))
    project.call("index")
    project.call("read", "a.py")
    project.write("a.py", overloads("*"))
    changed = [each.diff.splitlines()[-2:] for each in project.call("diff", "a.py")]
    assert changed == [
        [f"-    return a + only_{n}", f"+    return a * only_{n}"] for n in range(COUNT)
    ]


def test_a_range_finds_the_chunks_that_it_reaches_into(marked):
    shown = marked.call("show", "a.py:203-211")
    assert [each.chunk.symbol for each in shown] == ["step_40", "step_41", "step_42"]
    assert [[finding.text for finding in each.findings] for each in shown] == [
        ["40"],
        ["41"],
        ["42"],
    ]


def test_a_long_read_reports_progress_and_is_one_transaction(project, monkeypatch):
    monkeypatch.setattr(reading, "_CHUNKS_IN_A_STEP", 30)
    project.write("a.py", source())
    project.call("index")

    def interrupt(done, total):
        if done == 60:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        project.call("read", "a.py", progress=interrupt)
    assert not project.read_ids()
    reports = []
    project.call("read", "a.py", progress=lambda *report: reports.append(report))
    assert reports == [(30, COUNT), (60, COUNT), (COUNT, COUNT)]
    assert project.call("status").percent == 100
    project.assert_verified()


@pytest.mark.parametrize("kill", [False, True])
def test_a_long_read_keeps_each_text_whatever_becomes_of_its_worker(project, monkeypatch, kill):
    monkeypatch.setattr(reading, "_CHUNKS_IN_A_STEP", 4)
    project.write("a.py", source())
    project.call("index")
    packed_here, compress = [], texts._compressed
    monkeypatch.setattr(texts, "_compressed", lambda text: packed_here.append(0) or compress(text))

    def report(done, total):
        if kill and done == 4:
            [worker] = multiprocessing.active_children()
            worker.kill()
            worker.join()

    with project.ledger(processes=True) as ledger:
        ledger.read("a.py", progress=report)
    assert bool(packed_here) == kill
    assert not multiprocessing.active_children()
    project.write("a.py", source(sign="-"))
    assert [each.diff.count("+ right_") for each in project.call("diff", "a.py")] == [1] * COUNT
    project.assert_verified()
