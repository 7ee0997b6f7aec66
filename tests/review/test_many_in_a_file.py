"""Past a few dozen chunks in a file, only the likeliest are compared. The answers must hold."""

import pytest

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
