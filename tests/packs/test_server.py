import asyncio
import json
import os
import sys

import pytest

from auwai.packs import Pack
from tests.packs.support import column, write_config, write_pack

mcp = pytest.importorskip("mcp")


def test_a_client_gets_the_pack_and_can_correct_itself(coach):
    write_config({"name": "Ana", "api_key": "secret"})
    code = "from auwai.agents.pack_server import serve; serve('coach', 'over-mcp')"
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-c", code], env={**os.environ}
    )

    async def converse():
        async with mcp.Client(server) as client:

            async def use(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.is_error, json.loads(result.content[0].text)

            assert "User's name: Ana" in client.instructions
            assert "Level: not assessed yet" in client.instructions
            assert "secret" not in client.instructions
            listed = (await client.list_tools()).tools
            assert [tool.annotations.open_world_hint for tool in listed] == [False, False]
            tools = {tool.name: tool.description for tool in listed}
            assert list(tools) == ["persist", "memory"]
            for part in ("word TEXT required", "unique: word", "with: coach.", "grammar, spelling"):
                assert part in tools["persist"]

            record = {"action": "practice", "skill_type": "coach.chat", "response": "Hola"}
            for extra, expected in ({"mood": 1}, "'mood' is not"), ({"db": "x"}, "leave db out"):
                failed, reply = await use("persist", **record, **extra)
                assert failed
                assert expected in reply["error"]
            assert await use("persist", **record) == (
                False,
                {"ok": True, "table": "samples", "id": 1},
            )
            await use("memory", action="replace", target="user", content="Likes films")
            assert (await use("sql"))[0]

    asyncio.run(converse())
    assert column("session_id", "samples", "coach") == ["over-mcp"]
    assert "Likes films" in coach.prompt()


def test_many_tables_are_described_where_no_client_cuts_them_off():
    names = [f"table_{number}" for number in range(80)]
    schema = "".join(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, body TEXT);" for name in names)
    write_pack(schema, names, display_name="名" * 1000)
    persist, memory = Pack("demo").tools()
    assert max(len(tool["description"].encode()) for tool in (persist, memory)) <= 2000
    about = persist["inputSchema"]["properties"]["table"]["description"]
    assert all(name in about for name in names)
    assert len(Pack("demo").prompt(max_bytes=2000).encode()) <= 2000


def test_a_note_too_long_for_the_instructions_is_left_for_the_model_to_read(coach):
    coach.memory({"action": "replace", "target": "user", "content": "Likes films. " * 200})
    prompt = coach.prompt(max_bytes=2000)
    assert "Likes films" not in prompt and "action read, target user" in prompt
    assert "Level: not assessed yet" in prompt
