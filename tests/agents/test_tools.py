"""The tools as a client calls them, without a process between."""

import re

import pytest

from tests.agents.support import function, module, symbols_read

pytest.importorskip("mcp")

from auwai.agents import ledger_server, replies

GREET = 'def greet():\n    return "{}"\n'


def connect(project, max_bytes=30_000, numbered=True):
    calls = ledger_server.Calls(project.root, None, max_bytes, numbered)

    def use(tool, error=None, **arguments):
        reply = calls.reply(tool, arguments)
        assert replies.size(reply) <= max_bytes
        failure = reply.get("error") if isinstance(reply, dict) else None
        assert error in str(failure) if error else failure is None
        return reply

    use.calls = calls
    return use


def read_all(use, **who):
    """The numbered results of `next`, each followed by `done`."""
    results = []
    while asked := re.match(r".*`done` with segment (\d+)", text := use("next", **who)):
        results.append(text)
        use("done", segment=int(asked[1]), **who)
    assert text.startswith("The plan is finished")
    return results


def numbered_lines(results):
    lines, path = {}, None
    for line in "\n".join(results).split("\n"):
        if heading := re.match(r"## ([^ :]+)", line):
            path = heading[1]
        elif row := re.fullmatch(r"(\d+) ?(.*)", line):
            place = path, int(row[1])
            lines[place] = lines.get(place, "") + row[2]
    return lines


@pytest.mark.parametrize("max_bytes", [1000, 30_000])
def test_every_line_comes_once_under_its_true_number(indexed, max_bytes):
    indexed.write("long.py", f"def long():\n    a = '{'é字' * 900}'\n\n    return a\n")
    indexed.write("notes.md", "## a.py\n\n3 not a line of a.py\n")
    use = connect(indexed, max_bytes)
    use("plan")
    shown = {place: line for place, line in numbered_lines(read_all(use)).items() if line}
    assert shown == {
        (path, number): line
        for path in ("a.py", "src/b.py", "long.py", "notes.md")
        for number, line in enumerate((indexed.root / path).read_text("utf-8").split("\n"), 1)
        if line
    }
    assert use("status")["percent"] == 100


def test_a_call_chooses_its_own_form(indexed):
    as_json, as_text = connect(indexed, numbered=False), connect(indexed)
    as_json("plan")
    assert as_json("next")["chunks"][0]["text"].startswith("def a0")
    assert "\n## a.py\n1 def a0(value):\n" in as_json("next", numbered=True)
    assert as_text("show", target="a.py::a1", numbered=False)["chunks"][0]["first_line"] == 13
    id = re.search(r"\(id (\w+)", as_text("show", target="a.py::a1"))[1]
    as_text("read", targets=[id])
    assert symbols_read(indexed) == "a1"


def test_show_pages_through_a_long_chunk(indexed):
    indexed.write("long.py", "def long():\n" + "    step(1, 2, 3)\n" * 80)
    use, texts, offset = connect(indexed, 1000, numbered=False), [], 0
    while offset is not None:
        page = use("show", target="long.py", offset=offset)
        texts += [each["text"] for each in page["chunks"]]
        offset = page["next_offset"]
    assert "\n".join(texts) + "\n" == (indexed.root / "long.py").read_text()
    assert len(texts) > 1


def test_a_change_is_reviewed_in_a_fresh_clone(project):
    project.write("a.py", module("a", 3))
    project.commit()
    kept = function("a0").replace("step 3", "leap 3") + "\n\n" + function("a1")
    project.write("a.py", kept)
    project.write("b.py", "def new():\n    return 1\n")
    use = connect(project)
    units = {each["kind"]: each["id"] for each in use("changes", base="HEAD")["units"]}
    assert list(units) == ["modified", "removed", "added"]
    assert use("status", base="HEAD")["percent"] == 0
    use("plan", base="HEAD")
    [text] = read_all(use, base="HEAD")
    assert "\n-    value = combine(value, 'a0 step 3'" in text
    assert "\n5+    value = combine(value, 'a0 leap 3'" in text
    assert f"## a.py::a2 (removed; id {units['removed']})\n-25 def a2(value):" in text
    assert "## b.py::new (added)\n1 def new():" in text
    found = use("record", target=units["removed"], text="Still called.", base="HEAD")
    assert [each["id"] for each in use("findings", base="HEAD")["findings"]] == [found["id"]]
    assert use("status", base="HEAD")["percent"] == 100

    project.write("a.py", kept.replace("a0 step 7", "a0 jump 7"))
    [text] = read_all(use, base="HEAD")
    assert "diff from what was reviewed" in text and "jump 7" in text and "leap 3" not in text
    use("status", base="no-such-branch", error="no-such-branch")


def test_the_life_of_a_finding(indexed):
    use = connect(indexed)
    fields = {"title": "Unchecked", "recommendation": "Check it.", "severity": "High"}
    found = use("record", target="a.py:14-16", text="No bound.", also=["src/b.py:2"], **fields)
    id = found["id"]
    use("record", target="a.py:2", text="A typo.", severity="low", tags=["style"], session="b")
    assert (found["end_line"], len(found["locations"])) == (16, 2)
    assert use("edit", id=id, text="No upper bound.")["title"] == "Unchecked"
    assert use("edit", id=id, recommendation="")["recommendation"] is None
    assert use("comment", id=id, text="Seen twice.")["comments"][0]["text"] == "Seen twice."

    def texts(**filters):
        return [each["text"] for each in use("findings", **filters)["findings"]]

    assert texts(severity="high") == texts(grep="upper") == ["No upper bound."]
    assert texts(tags=["style"]) == texts(by="b") == ["A typo."]
    assert f"! finding {id} (line 14, High): Unchecked" in use("show", target="a.py::a1")

    indexed.write("a.py", module("a", 6).replace("a1 step 1", "a1 leap 1"))
    assert "+    value = combine(value, 'a1 leap 1'" in use("diff", target=id)["diffs"][0]["diff"]
    assert texts(stale=True) == ["No upper bound."]
    assert not use("reanchor", id=id)["stale"]
    assert use("resolve", id=id, status="acknowledged")["status"] == "acknowledged"
    assert use("resolve", id=id, status="dismissed", reason="By design.")["reason"] == "By design."
    detail = use("show", target=id)
    assert "a1 leap 1" in detail["code"][0]["text"] and len(detail["history"]) > 3


def test_a_plan_of_diffs(indexed):
    indexed.write("long.py", "def long():\n" + "".join(f"    step({n})\n" for n in range(40)))
    use = connect(indexed)
    use("status")
    use("read", targets=["."])
    indexed.write("long.py", (indexed.root / "long.py").read_text().replace("(20)", "(-20)"))
    use("plan", diffs=True)
    [text] = read_all(use)
    assert "\n21     step(19)\n-    step(20)\n22+    step(-20)\n" in text


def test_no_result_passes_the_limit(indexed):
    use = connect(indexed, 1000)
    id = use("record", target="a.py:2", text="Long. " * 2000, title="Title " * 20)["id"]
    for number in range(12):
        use("comment", id=id, text=f"Remark {number}. " * 30)
    assert use("show", target=id)["cut_short"]
    assert use("findings")["findings"][0]["id"] == id
    use("show", target="x " * 5000, error="x x")
    use("plan")
    assert "def a0" in use("next", numbered=False)["chunks"][0]["text"]


def test_done_without_the_subagents_name_credits_the_subagent(indexed):
    use = connect(indexed, numbered=False)
    use("plan", budget=200)
    use("done", segment=use("next", session="helper")["segment"])
    assert indexed.sql("SELECT DISTINCT session, agent FROM reads") == [("helper", 1)]
    use("done", segment=indexed.call("next", session="other").segment, error="handed to other")


def test_each_text_that_is_not_utf8_says_so(project):
    project.commit()
    names = [f"greet{number}.py" for number in range(12)]
    for name in names:
        project.write(name, GREET.format("表示" + name).encode("shift_jis"))
    project.write("plain.py", GREET.format("表示 \ufffd"))
    project.call("index")
    use = connect(project)
    results = [use("show", target="."), use("show", target=".", base="HEAD")]
    for base in (None, "HEAD"):
        use("plan", base=base)
        results.append(use("next"))
    for text in results:
        assert sorted(re.findall(r"^## (\S+)::.*not UTF-8", text, re.M)) == sorted(names)
    assert "not UTF-8" in use("show", target=names[0], numbered=False)["chunks"][0]["note"]


def test_descriptions_fit_and_annotations_tell_what_only_looks(project):
    tools = connect(project, 50_000).calls.described()
    for text in (ledger_server._INSTRUCTIONS, *(tool.description for tool in tools)):
        assert 0 < len(text.encode()) <= 2000
    looking = " ".join(tool.name for tool in tools if tool.annotations.read_only_hint)
    assert looking == "check status map files changes search show callers callees findings diff"
    assert {tool.annotations.destructive_hint for tool in tools} == {False}
    assert {tool.meta["anthropic/maxResultSizeChars"] for tool in tools} == {50_000}


def test_an_agent_follows_calls(indexed):
    indexed.write("pay.py", "def pay():\n    valid()\n\n\ndef valid():\n    pass\n")
    use = connect(indexed, 30_000)
    row = {"path": "pay.py", "line": 2, "certain": True, "read": False}
    assert use("callers", target="valid")["calls"] == [
        row | {"symbol": "pay", "start_line": 1, "target": "valid"}
    ]
    assert use("callees", target="pay.py::pay")["calls"] == [
        row | {"symbol": "valid", "start_line": 5, "target": "pay"}
    ]
    assert use("plan", entry="pay.py::pay")["chunks"] == 2
    use("callers", target="nothing", error="not an indexed file")
