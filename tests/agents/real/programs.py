"""How each agent is started, what its tools are called, and how it talks to its model."""

import json
from typing import NamedTuple

from auwai.adapters.payloads import text_of

KEY = "made-up"


class Use(NamedTuple):
    tool: str
    arguments: dict | str


class Program:
    def offers_tools(self, request):
        return bool(request.get("tools"))


class Claude(Program):
    name = "claude"
    endpoint = "/v1/messages"
    command = ("claude", "-p", "go", "--allowedTools", "Read,Bash,mcp__auwai")

    def prepare(self, home, url):
        """Writes its settings, and returns its variables."""
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command):
        return Use("Bash", {"command": command})

    def read(self, path, first=None, last=None):
        part = {"offset": first, "limit": last - first + 1} if first else {}
        return Use("Read", {"file_path": str(path)} | part)

    def auwai(self, tool, **arguments):
        return Use(f"mcp__auwai__{tool}", arguments)

    def result(self, request):
        contents = (each["content"] for each in request["messages"])
        blocks = [block for each in contents if isinstance(each, list) for block in each]
        return text_of([each for each in blocks if each["type"] == "tool_result"][-1]["content"])

    def calling(self, use, id):
        block = {"type": "tool_use", "id": id, "name": use.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(use.arguments)}
        return self._message(id, block, delta, "tool_use")

    def saying(self, text):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        return self._message("last", block, delta, "end_turn")

    def _message(self, id, block, delta, reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{id}", "role": "assistant", "content": [], "usage": usage}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class Gemini(Program):
    name = "gemini"
    endpoint = ":streamGenerateContent"
    command = ("gemini", "-p", "go", "--yolo", "-m", "gemini-2.5-pro")

    def prepare(self, home, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        file = home / ".gemini/settings.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(
            json.dumps(settings | json.loads(file.read_text() if file.exists() else "{}"))
        )
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def read(self, path, first=None, last=None):
        part = {"start_line": first, "end_line": last} if first else {}
        return Use("read_file", {"file_path": str(path)} | part)

    def auwai(self, tool, **arguments):
        return Use(f"mcp_auwai_{tool}", arguments)

    def result(self, request):
        parts = (part for each in request["contents"] for part in each["parts"])
        last = [part["functionResponse"] for part in parts if "functionResponse" in part][-1]
        return "\n".join(map(str, last["response"].values()))

    def calling(self, use, id):
        return self._candidate({"functionCall": {"name": use.tool, "args": use.arguments}})

    def saying(self, text):
        return self._candidate({"text": text})

    def _candidate(self, part):
        content = {"role": "model", "parts": [part]}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class Codex(Program):
    """With a model that calls its tools directly. It has none for reading files."""

    name = "codex"
    endpoint = "/v1/responses"
    options = ("--trust", "--dangerously-bypass-hook-trust", "-s", "danger-full-access")
    command = ("codex", "exec", *options, "-m", "gpt-5.4", "go")

    def prepare(self, home, url):
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/config.toml").write_text(
            f"""model_provider = "mock"
            [model_providers.mock]
            name = "mock"
            base_url = "{url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            [analytics]
            enabled = false
            """
        )
        return {"MOCK_KEY": KEY}

    def offers_tools(self, request):
        return True

    def shell(self, command):
        return Use("exec_command", {"cmd": command})

    def read(self, path, first=None, last=None):
        return self.shell(f"sed -n {first},{last}p {path}" if first else f"cat {path}")

    def auwai(self, tool, **arguments):
        return Use(f"mcp__auwai.{tool}", arguments)

    def result(self, request):
        return text_of([each for each in request["input"] if "output" in each][-1]["output"])

    def calling(self, use, id):
        namespace, _, name = use.tool.rpartition(".")
        item = {"type": "function_call", "name": name, "arguments": json.dumps(use.arguments)}
        return self._response(item | {"call_id": id, "namespace": namespace or None})

    def saying(self, text):
        content = [{"type": "output_text", "text": text}]
        return self._response({"type": "message", "role": "assistant", "content": content})

    def _response(self, item):
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response"}},
        ]


class CodexScripts(Codex):
    """With its default model, which calls its tools from scripts."""

    command = ("codex", "exec", *Codex.options, "go")

    def script(self, javascript):
        return Use("exec", javascript)

    def shell(self, command):
        given = json.dumps({"cmd": command})
        return self.script(f"text((await tools.exec_command({given})).output)")

    def auwai(self, tool, **arguments):
        return self.script(f"text(await tools.mcp__auwai__{tool}({json.dumps(arguments)}))")

    def calling(self, use, id):
        if use.tool != "exec":
            return super().calling(use, id)
        item = {"type": "custom_tool_call", "name": use.tool, "input": use.arguments}
        return self._response(item | {"call_id": id})


class Copilot(Program):
    name = "copilot"
    endpoint = "/v1/chat/completions"
    command = ("copilot", "-p", "go")

    def prepare(self, home, url):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "1000000",  # or it stops to ask for summaries
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
        }

    def shell(self, command):
        return Use("bash", {"command": command, "description": "look"})

    def read(self, path, first=None, last=None):
        part = {"view_range": [first, last]} if first else {"forceReadLargeFiles": True}
        return Use("view", {"path": str(path)} | part)

    def auwai(self, tool, **arguments):
        return Use(f"auwai-{tool}", arguments)

    def result(self, request):
        results = [each for each in request["messages"] if each["role"] == "tool"]
        return text_of(results[-1]["content"])

    def calling(self, use, id):
        function = {"name": use.tool, "arguments": json.dumps(use.arguments)}
        call = {"index": 0, "id": id, "type": "function", "function": function}
        return self._choice({"tool_calls": [call]}, "tool_calls")

    def saying(self, text):
        return self._choice({"content": text}, "stop")

    def _choice(self, delta, reason):
        choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": reason}
        return [{"choices": [choice]}, "[DONE]"]


PROGRAMS = {
    "claude": Claude(),
    "codex-direct": Codex(),
    "codex-scripts": CodexScripts(),
    "copilot": Copilot(),
    "gemini": Gemini(),
}
