"""One set of promises, for the tree and for a change."""

import json

import pytest

from auwai.errors import InputError, TargetError
from auwai.store import Filter
from tests.change.support import function, module


@pytest.fixture(params=[None, "main"])
def base(request, branch):
    """Either way there are four things to do: a to d, each in a file of its own."""
    branch.start({})
    branch.put({f"{folder}/{name}.py": function(name) for folder, name in ("xa", "xb", "yc", "zd")})
    branch.call("index")
    return request.param


def done(branch, base, *paths):
    status = branch.call("status", paths, base=base)
    return (status.reviewed_units, status.units) if base else (status.read_chunks, status.chunks)


def test_several_paths_count_once_each(branch, base):
    branch.call("read", "x/a.py", "z", base=base)
    for path in ("x/a.py", "y/c.py", "z/d.py"):
        branch.call("record", f"{path}:2", path)
    paths = ["x", "y/c.py", "x/a.py"]
    assert done(branch, base, *paths) == (1, 3)
    assert [each.text for each in branch.call("findings", paths, base=base)] == ["x/a.py", "y/c.py"]
    assert [row.path for row in branch.call("map", paths, base=base, depth=0)] == ["x", "y/c.py"]
    assert branch.call("plan", paths, base=base).chunks == 2
    branch.write("z/e.py", function("e"))
    while (segment := branch.call("next")).segment:
        branch.call("done", segment.segment)
    assert (done(branch, base, *paths), done(branch, base, "z")) == ((3, 3), (1, 2))
    with pytest.raises(TargetError, match="nowhere"):
        branch.call("status", ["x", "nowhere"], base=base)


def test_the_command_line_takes_several_paths(branch, base):
    since = ["--base", base] if base else []
    for command in ["changes", "show"] if base else ["chunks", "files", "show"]:
        assert [row["path"] for row in branch.json(command, "y", "z", *since)] == [
            "y/c.py",
            "z/d.py",
        ]
    assert branch.run("status", "y", "z", *since).stdout.startswith("y z")


def test_a_definition_needs_no_path_if_its_name_is_the_only_one(branch, base):
    branch.write("erc.py", "class Token:\n    def _mint(self):\n        return 1\n")
    since = ["--base", base] if base else []
    for name in ("Token._mint", "Token::_mint", "_mint"):
        assert [row["symbol"] for row in branch.json("show", name, *since)] == ["Token._mint"]
    branch.write("coin.py", "class Coin:\n    def _mint(self):\n        return 2\n")
    refusal = json.loads(
        branch.run("show", "_mint", *since, "--json", code=1).stderr.split("\n")[-2]
    )
    assert refusal == {
        "error": "_mint could be coin.py::Coin._mint or erc.py::Token._mint; say which",
        "code": "ambiguous",
    }


def test_the_gate_gives_its_reasons(branch, base):
    def reasons(**policy):
        ruling = branch.call("gate", base=base, **policy)
        assert ruling.passed == (not ruling.reasons)
        return [(each.code, each.path, each.line) for each in ruling.reasons]

    branch.call("record", "y/c.py:2", "Unchecked.", severity="low")
    both = [("too_little", None, None), ("finding", "y/c.py", 2)]
    assert reasons(fail_under=100, findings=Filter()) == both
    branch.call("read", ".", base=base)
    assert reasons(fail_under=100, findings=Filter(severity="high")) == []
    branch.write("new.py", function("new"))
    assert reasons(fail_under=100) == both[:1]


def test_a_sitting_accepts_only_what_it_showed(branch, base):
    with branch.ledger() as ledger:
        sitting = ledger.sitting(["x", "y"], base=base)
        first, second, third = sitting.queue
        with pytest.raises(InputError, match="not been shown"):
            sitting.accept(first)
        assert [sitting.show(id).symbol for id in sitting.queue] == ["a", "b", "c"]
        sitting.accept(first)
        sitting.skip(second)
        branch.write("y/c.py", function("c", 2))
        with pytest.raises(TargetError):
            sitting.accept(third)
        assert done(branch, base) == (1, 4)

        sitting.relist(2)
        assert "c_a + 2" in sitting.show(sitting.queue[2]).text
        branch.write("y/c.py", "# Above.\n\n\n" + function("c", 2))
        assert sitting.record(sitting.queue[2], "Why two?", line=3).line == 6
        sitting.undo(first)
        assert done(branch, base)[0] == 0
        assert ledger.sitting(base=base).queue[-1] == second


def test_a_sitting_leaves_out_only_what_you_marked_yourself(branch, base, monkeypatch):
    for author, agent, path in (("bo", False, "x/a.py"), ("ann", True, "x"), ("ann", False, "y")):
        monkeypatch.setenv("AUWAI_AUTHOR", author)
        with branch.ledger(agent=agent, session="earlier") as ledger:
            ledger.read(path, base=base)
    with branch.ledger(session="now") as ledger:
        sitting = ledger.sitting(["x", "y"], base=base)
        assert [each.symbol for each in sitting.show_all(sitting.queue)] == ["a", "b"]
        sitting.accept(*sitting.queue)
        assert sitting.left() == []
        sitting.undo(*sitting.queue)
        assert sitting.left() == sitting.queue
    assert done(branch, base) == (3, 4)


def test_a_lone_brace_or_a_banner_is_no_step_of_its_own(branch, base):
    methods = (
        f"  m{n}() {{\n" + f"    work({n}, 'and some more');\n" * 40 + "  }\n" for n in range(4)
    )
    branch.write(
        "z.js",
        "// ==== Banner ====\n\n\nfunction f() {\n  g();\n}\n\nclass A {\n"
        + "\n".join(methods)
        + "}\n",
    )
    with branch.ledger() as ledger:
        sitting, steps = ledger.sitting("z.js", base=base), []
        while (at := sum(map(len, steps))) < len(sitting.queue):
            steps.append([each.text for each in sitting.show_all(sitting.step(at))])
    assert steps[0] == ["// ==== Banner ====", "function f() {\n  g();\n}"]
    assert steps[-1][0].startswith("  m3") and steps[-1][1] == "}"


def test_queries_that_do_not_remember_leave_no_trace(branch, base):
    def record():
        events = branch.sql("SELECT count(*) FROM events")
        meta = branch.sql("SELECT * FROM meta WHERE key <> 'last_words'")  # that is a cache's
        return events, (branch.folder / "shown.sqlite").exists(), meta

    branch.call("read", "x", base=base)
    branch.write("x/a.py", function("a", 2))
    branch.call("refresh")
    before = record()
    for query in ("status", "map", "gate"):
        branch.call(query, base=base)
    branch.call("findings", base=base, remember=False)
    branch.call("report", "html", base=base, remember=False)
    assert branch.call("diff", ".", remember=False)
    assert branch.call("changes", "main", patch=True, remember=False) and branch.units()
    assert record() == before


def test_a_text_that_git_names_is_parsed_once(abc, monkeypatch):
    from auwai.indexer import scan

    parsed, chunk_source = [], scan.chunk_source
    abc.call("index")
    monkeypatch.setattr(scan, "chunk_source", lambda *file: parsed.append(0) or chunk_source(*file))
    for value in (2, 3):
        abc.write("m.py", module(*"abc", a=value))
        assert len(abc.units()) == 1
    assert len(parsed) == 2  # each new text, for the index
