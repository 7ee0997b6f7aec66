"""Ten times the work must not cost a hundred. The cost is SQLite's steps, which do not vary."""

import apsw
import pytest

from tests.support import Project, chunk

TWIN = "def f(a):\n    return a + 1\n\n\n"


def twins(project, count):
    project.write("a.py", TWIN * count)
    project.call("index")
    project.call("read", "a.py")
    project.write("a.py", TWIN * (count + 1))
    project.call("refresh")
    (project.root / "a.py").rename(project.root / "b.py")
    project.call("refresh")
    assert project.call("status").read_chunks == count


def findings_by_line(project, count):
    functions = [chunk(f"c{n}", start=4 * n + 2, end=4 * n + 4) for n in range(count)]
    project.put_chunks(chunk("class", start=1, end=4 * count + 1), *functions)
    lines = [*range(3, 4 * count, 4), 5]
    project.put_findings(*({"path": "a.py", "line": line, "text": "x"} for line in lines))
    found = {each.line: each.chunk_id for each in project.call("findings")}
    assert found == {5: "class"} | {4 * n + 3: f"c{n}" for n in range(count)}


@pytest.mark.parametrize(("work", "size"), [(twins, 40), (findings_by_line, 200)])
def test_cost_grows_with_the_size(tmp_path, monkeypatch, work, size):
    steps, costs = [], []

    def count_steps(db):
        db.set_progress_handler(lambda: steps.append(0) or False, 10)

    monkeypatch.setattr(apsw, "connection_hooks", [count_steps])
    for count in (size, 10 * size):
        steps.clear()
        work(Project(tmp_path / str(count)), count)
        costs.append(len(steps))
    assert costs[1] < 12 * costs[0]
