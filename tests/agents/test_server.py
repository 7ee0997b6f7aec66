import asyncio
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import click
import pytest

from auwai import packs
from tests.agents.support import function, module
from tests.packs.support import EXAMPLES, column
from tests.support import AUWAI

mcp = pytest.importorskip("mcp")


@asynccontextmanager
async def serving(folder, *options):
    """Yields a function that calls a tool; `error` is what the call must fail with."""
    server = mcp.StdioServerParameters(
        command=AUWAI[0], args=["-P", *AUWAI[1:], "mcp", *options], env={**os.environ}, cwd=folder
    )
    async with mcp.Client(server) as client:

        async def use(tool, error=None, **arguments):
            result = await client.call_tool(tool, arguments)
            text = result.content[0].text
            assert result.is_error == bool(error), text
            assert (error or "") in text
            assert len(text.encode()) < 32_000
            assert result.structured_content == json.loads(text) or "--pack" in options
            return json.loads(text)

        use.client = client
        yield use


def test_two_servers_and_their_subagents_finish_a_real_package(project):
    source = Path(click.__file__).parent
    shutil.copytree(source, project.root / "click", ignore=shutil.ignore_patterns("__pycache__"))
    project.call("index")
    handed = Counter()

    async def reader(use, **who):
        while (segment := await use("next", **who))["segment"]:
            for chunk in segment["chunks"]:
                lines = (project.root / chunk["path"]).read_text("utf-8").split("\n")
                assert chunk["text"] == "\n".join(
                    lines[chunk["start_line"] - 1 : chunk["end_line"]]
                )
                handed[chunk["id"]] += 1
            done = await use("done", segment=segment["segment"], **who)
            assert done["chunks"] == len(segment["chunks"])

    async def converse():
        async with serving(project.root) as one, serving(project.root / "click") as two:
            await one("plan", budget=12_000)
            await asyncio.gather(
                reader(one), reader(two), reader(one, session="x"), reader(one, session="y")
            )
            assert (await two("status"))["percent"] == 100

    asyncio.run(converse())
    assert handed == Counter(chunk.id for chunk in project.call("chunks"))
    assert len(project.sql("SELECT DISTINCT session FROM reads")) == 4
    project.run("status", "--fail-under", "100")
    project.assert_verified()


def test_a_review_survives_edits_and_a_server_that_goes_away(indexed):
    async def converse():
        async with serving(indexed.root) as use:
            await use("plan", budget=400)
            abandoned = await use("next")
            assert (await use("next"))["chunks"] == abandoned["chunks"]
        async with serving(indexed.root, "--session", "again") as use:
            segment = await use("next")
            assert segment["chunks"] == abandoned["chunks"]
            await use("done", segment=segment["segment"], session="z", error="handed to")
            indexed.write("a.py", module("a", 6).replace("a0 step 1", "edited"))
            indexed.write("new.py", function("fresh"))
            assert (await use("done", segment=segment["segment"]))["changed"] == 1
            texts = ""
            while (segment := await use("next"))["segment"]:
                texts += "".join(chunk["text"] for chunk in segment["chunks"])
                await use("done", segment=segment["segment"])
            assert "edited" in texts and "fresh" in texts

    asyncio.run(converse())
    indexed.run("status", "--fail-under", "100")
    assert indexed.sql("SELECT DISTINCT session FROM reads") == [("again",)]


def test_every_tool_and_its_errors(project):
    project.write("a.py", module("a", 100))
    project.commit()

    async def converse():
        async with serving(project.root) as use:
            tools = (await use.client.list_tools()).tools
            names = "files status map search show plan next done read record label findings resolve"
            later = "check changes diff reanchor edit comment callers callees"
            assert {tool.name for tool in tools} == {*names.split(), *later.split()}
            await use("status", error="auwai index")
            assert not project.folder.exists()
            project.call("index")

            await use("next", error="no plan yet")
            await use("read", targets=["a.py"], undoo=True, error="are: targets, undo, base")
            await use("show", target="a.py::a1x", error="did you mean")
            await use("show", target="../x", error="outside the repository")
            await use("resolve", id="x", status="closed", error="'acknowledged' or 'open'")
            await use("grep", error="use one of check")

            symbols, offset = [], 0
            while offset is not None:
                page = await use("show", target="a.py", offset=offset)
                symbols += [chunk["symbol"] for chunk in page["chunks"]]
                offset = page["next_offset"]
            assert symbols == [f"a{n}" for n in range(100)]
            assert (await use("status", session="any"))["read_chunks"] == 0

            await use("label", target="a.py::a1", text="Blends weights")
            [hit] = (await use("search", words="blends"))["chunks"]
            assert (await use("read", targets=[hit["id"]]))["chunks"] == 1
            assert 0 < (await use("map"))["partitions"][-1]["percent"] < 2
            found = await use("record", target="a.py:15", text="Off by one " * 9000, tags=["bug"])
            [listed] = (await use("findings", path=None))["findings"]
            assert (listed["id"], listed["line"], listed["tags"]) == (found["id"], 15, ["bug"])
            await use("resolve", id=found["id"], status="fixed")
            assert (await use("findings"))["total"] == 0

    asyncio.run(converse())


def test_a_pack_is_served_outside_any_repository(project):
    packs.link(EXAMPLES / "coach")

    async def converse():
        async with serving(project.root, "--pack", "coach", "--session", "lesson") as use:
            await use("persist", action="practice", skill_type="coach.chat", response="Hola")

    asyncio.run(converse())
    assert column("session_id", "samples", "coach") == ["lesson"]
    assert list(project.root.iterdir()) == []
    assert "nope" in project.run("mcp", "--pack", "nope", code=1).stderr


def test_without_the_extra_it_says_how_to_install_it():
    code = "import sys; sys.modules['mcp'] = None; from auwai.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "auwai[mcp]" in done.stderr
