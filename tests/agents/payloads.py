"""Each agent's payload for a command and its output, or for a file and its lines."""

import json
from itertools import count

from tests.agents.support import codex_bash, payload

_numbers = count()


def claude(project, command, output, tool="Bash"):
    return payload(project, tool, {"command": command}, {"stdout": output, "stderr": ""})


def claude_failure(project, command, output, tool="Bash"):
    failed = payload(project, tool, {"command": command}, None, error=f"Exit code 1\n{output}")
    del failed["tool_response"]
    return failed | {"hook_event_name": "PostToolUseFailure"}


def cursor(project, command, output):
    return {
        "hook_event_name": "postToolUse",
        "conversation_id": "s1",
        "generation_id": "g1",
        "cursor_version": "3.32",
        "workspace_roots": [str(project.root)],
        "cwd": "",
        "tool_name": "Shell",
        "tool_input": {"command": command, "cwd": ""},
        "tool_use_id": f"call\n{next(_numbers)}",
        "tool_output": json.dumps({"output": output, "exitCode": 0}),
    }


def _gemini(project, tool, given, text):
    return {
        "session_id": "s1",
        "cwd": str(project.root),
        "hook_event_name": "AfterTool",
        "timestamp": f"2026-03-01T10:00:00.{next(_numbers):06}Z",
        "tool_name": tool,
        "tool_input": given,
        "tool_response": {"llmContent": text, "returnDisplay": ""},
    }


def gemini(project, command, output, **more):
    text = f"Output: {output}\nExit Code: 1\nProcess Group PGID: 7"
    wrapped = f"<untrusted_context>\n{text}\n</untrusted_context>"
    return _gemini(project, "run_shell_command", {"command": command} | more, wrapped)


def gemini_read(project, name, first, text):
    last = first + text.count("\n")
    header = (
        f"\nIMPORTANT: cut.\nStatus: Showing lines {first}-{last} of 999 total lines.\n"
        "Action: go on.\n\n--- FILE CONTENT (truncated) ---\n"
    )
    return _gemini(project, "read_file", {"file_path": name}, header * (first > 1) + text)


def _copilot(project, tool, given, text):
    return {
        "sessionId": "s1",
        "timestamp": next(_numbers),
        "cwd": str(project.root),
        "toolName": tool,
        "toolArgs": json.dumps(given),
        "toolResult": {"resultType": "success", "textResultForLlm": text},
    }


def copilot(project, command, output, tool="bash"):
    return _copilot(project, tool, {"command": command}, f"{output}\n<exited with exit code 0>")


def copilot_view(project, name, first, text):
    return _copilot(project, "view", {"path": name, "view_range": [first, -1]}, text)


def as_for_claudes_hooks(sent):
    """Copilot's second payload for the same call."""
    return {
        "hook_event_name": "PostToolUse",
        "session_id": sent["sessionId"],
        "timestamp": "2026-03-01T10:00:00Z",
        "cwd": sent["cwd"],
        "tool_name": {"view": "Read", "bash": "Bash"}[sent["toolName"]],
        "tool_input": json.loads(sent["toolArgs"]),
        "tool_result": {"text_result_for_llm": sent["toolResult"]["textResultForLlm"]},
    }


def vscode(project, command, output):
    return payload(project, "run_in_terminal", {"command": command}, output)


def claude_read(project, name, first, text):
    file = {"filePath": name, "content": text, "startLine": first}
    return payload(project, "Read", {"file_path": name}, {"type": "text", "file": file})


def rows(text, first, mark):
    return "\n".join(f"{n}{mark}{line}" for n, line in enumerate(text.split("\n"), first))


SHELLS = {
    "claude": claude,
    "claude, failed": claude_failure,
    "codex": codex_bash,
    "cursor": cursor,
    "gemini": gemini,
    "copilot": copilot,
    "vscode": vscode,
}
READERS = {"claude": claude_read, "gemini": gemini_read, "copilot": copilot_view}
