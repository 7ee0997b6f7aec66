"""Lines of transcripts, as Claude Code and Codex write them."""

import json
from itertools import count
from pathlib import Path

from tests.agents.payloads import rows
from tests.support import jsonl

TIME = "2026-03-01T10:00:00.000Z"
_numbers = count()


def new_id(prefix):
    return f"{prefix}{next(_numbers):024}"


def save(name, lines):
    """Under the home folder, which is the test's own."""
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(lines))
    return path


def claude_call(cwd, tool, given, content, id=None, **more):
    id = id or new_id("toolu_")
    shared = {"sessionId": "s1", "cwd": str(cwd), "timestamp": TIME} | more
    use = {"type": "tool_use", "id": id, "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": id, "content": content}
    return [
        {"type": "assistant", "message": {"content": [use]}} | shared,
        {"type": "user", "message": {"content": [result]}} | shared,
    ]


def claude_read(path, first=1, last=None, cwd=None, mark="\t", **more):
    text = "\n".join(path.read_text().split("\n")[first - 1 : last])
    content = rows(text, first, mark) + "\n\n<system-reminder>\nTake care.\n</system-reminder>"
    return claude_call(cwd or path.parent, "Read", {"file_path": str(path)}, content, **more)


def claude_shell(cwd, command, output, **more):
    return claude_call(cwd, "Bash", {"command": command}, output, **more)


def _line(type, payload):
    return {"timestamp": TIME, "type": type, "payload": payload}


def codex_opening(cwd, id="t1", **more):
    meta = {"id": id, "cwd": str(cwd)} | more
    return [_line("session_meta", meta), _line("turn_context", {"turn_id": "turn1"})]


def codex_call(name, arguments, output, id=None):
    id = id or new_id("call_")
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    result = {"type": "function_call_output", "output": output}
    return [_line("response_item", each | {"call_id": id}) for each in (call, result)]


def codex_shell(command, output, id=None, **more):
    header = "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n"
    return codex_call("exec_command", {"cmd": command} | more, header + output, id)


def codex_script(cwd, commands, printed, ids=None):
    """`commands` maps each inner one to its output."""
    id = {"call_id": new_id("call_")}
    inner = [
        {
            "type": "CommandExecution",
            "id": ids[number] if ids else new_id("exec-"),
            "command": ["/bin/zsh", "-lc", command],
            "cwd": cwd.as_uri(),
            "aggregated_output": output,
        }
        for number, (command, output) in enumerate(commands.items())
    ]
    texts = ["Script completed\nWall time 1.2 seconds\nOutput:\n", printed]
    output = [{"type": "input_text", "text": text} for text in texts]
    return [
        _line("response_item", {"type": "custom_tool_call", "name": "exec", "input": "..."} | id),
        *(_line("event_msg", {"type": "item_completed", "item": item}) for item in inner),
        _line("response_item", {"type": "custom_tool_call_output", "output": output} | id),
    ]
