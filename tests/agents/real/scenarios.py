"""Each real agent earns no line that its model did not get, and nearly all that it did.

Only `scripts/test-agents` runs these.
"""

import os
import re

import pytest

from tests.agents.real import recording, source
from tests.agents.real.programs import PROGRAMS, Use
from tests.agents.real.rig import Rig


def only(name):
    return pytest.mark.parametrize("rig", [name], indirect=True)


@pytest.fixture(params=PROGRAMS)
def rig(request, project):
    return Rig(project, request.param)


def compare(rig, script, at_least, *, start=".", record=None):
    """The model must get `at_least` so many lines, or crediting nothing would pass."""
    shown = rig.run(script, start)
    print(f"shown {len(shown)}, credited {len(source.credited(rig.project))} ", end="")
    assert len(shown) >= at_least
    source.assert_earned(rig.project, shown)
    if record and os.environ.get("RECORD_AGENTS"):
        recording.save(rig, record, shown)


def percent(rig, path):
    return rig.project.call("status", path).percent


def test_whole_and_cut_reads(rig):
    def script(agent, src):
        yield agent.read(src / "small.py")
        yield agent.read(src / "medium.py", 105, 500)
        yield agent.read(src / "big.py")
        yield agent.read(src / "accented.py", 16, 1800)

    compare(rig, script(rig.agent, rig.project.root / "src"), 300, record="reads")


def test_shell_output(rig):
    def script(agent):
        yield agent.shell("head -n 15 src/small.py")
        yield agent.shell("tail -n +16 src/small.py")  # its first line is indented
        yield agent.shell("nl -ba src/medium.py | sed -n 101,112p")
        yield agent.shell("cat src/big.py")
        yield agent.shell("cat src/accented.py")

    compare(rig, script(rig.agent), 75, record="shell")
    assert percent(rig, "src/small.py") == 100


def follow_a_plan(agent):
    yield agent.auwai("plan", path="src/medium.py", budget=20_000)
    while segment := re.search(r"with segment (\d+)", (yield agent.auwai("next"))):
        yield agent.auwai("done", segment=int(segment[1]))


def test_next_and_done(rig):
    compare(rig, follow_a_plan(rig.agent), 600, record="plan")


def test_next_and_done_in_the_shell(rig):
    def script(agent):
        yield agent.shell("auwai plan src/medium.py")
        while segment := re.search(r'"segment":(\d+)', (yield agent.shell("auwai next --json"))):
            yield agent.shell(f"auwai done {segment[1]}")

    compare(rig, script(rig.agent), 600)


def test_read_hands_out_what_was_not_seen(rig):
    def script(agent):
        while "repeat this" in (yield agent.auwai("read", targets=["src/medium.py"])):
            pass
        while "repeat this" in (yield agent.shell("auwai read src/accented.py:1-300")):
            pass

    compare(rig, script(rig.agent), 900)


def test_a_show_that_is_cut_does_not_let_it_mark_everything(rig):
    def script(agent):
        yield agent.shell("auwai show src/big.py")
        yield agent.shell("auwai read .")
        yield agent.shell("auwai read .")

    shown = rig.run(script(rig.agent))
    assert set() < source.credited(rig.project) <= shown


def test_a_start_in_a_subfolder(rig):
    if rig.agent.name == "gemini":
        rig.install("gemini", "--user")

    def script(agent):
        yield agent.shell("cat small.py")
        yield from follow_a_plan(agent)

    compare(rig, script(rig.agent), 660, start="src")


def test_all_installed_side_by_side(rig):
    for name in ("claude", "codex", "copilot", "cursor", "gemini"):
        rig.install(name)
    rig.install("gemini", "--user")

    def script(agent):
        yield agent.read(rig.project.root / "src/small.py")
        yield agent.shell("cat src/big.py")
        yield from follow_a_plan(agent)

    compare(rig, script(rig.agent), 660)
    assert {chunk.read_count for chunk in rig.project.call("chunks", "src/small.py")} == {1}


@only("codex-scripts")
def test_a_script_that_loops_or_keeps_quiet(rig):
    loop = """for (let text, found; found = /with segment (\\d+)/.exec(text = await next()); ) {
                  PRINT; await tools.mcp__auwai__done({segment: +found[1]}) }"""
    loop = "const next = async () => (await tools.mcp__auwai__next({})).content[0].text;" + loop

    def script(agent):
        yield agent.auwai("plan", path="src/medium.py")
        yield agent.script(loop.replace("PRINT", ""))
        yield agent.script('await tools.exec_command({cmd: "cat src/small.py"})')
        assert "not_shown" in (yield agent.auwai("done", segment=1))
        assert not source.credited(rig.project)
        for _ in range(4):
            yield agent.script(loop.replace("PRINT", "globalThis.text(text)"))

    compare(rig, script(rig.agent), 600)


@only("codex-scripts")
def test_a_script_that_prints_much_or_late(rig):
    def running(command, more=""):
        return f"text(await tools.exec_command({{cmd: {command!r}{more}}}));"

    def script(agent):
        both = running("head -n 300 src/big.py") + running("tail -n 300 src/big.py")
        yield agent.script(both)
        lifted = running("cat src/accented.py", ", max_output_tokens: 90000")
        yield agent.script('// @exec: {"max_output_tokens": 90000}\n' + lifted)
        slow = '// @exec: {"yield_time_ms": 1}\n' + running("sleep 1; cat src/small.py")
        cell = re.search(r"cell ID (\d+)", (yield agent.script(slow)))[1]
        yield Use("wait", {"cell_id": cell})
        assert re.search(r"percent\W+100", (yield agent.auwai("status", path="src/small.py")))

    compare(rig, script(rig.agent), 700, record="scripts")


@only("codex-direct")
def test_a_command_that_asks_for_more_room(rig):
    def script():
        yield Use("exec_command", {"cmd": "cat src/big.py", "max_output_tokens": 90_000})

    compare(rig, script(), 90)
