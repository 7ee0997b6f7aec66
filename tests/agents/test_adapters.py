"""What each agent's payloads earn through the hook."""

import json
import shutil
import subprocess

import pytest

from tests.agents import payloads
from tests.agents.support import codex_bash, module, payload, printed, send, symbols_read

A, B = "a0 a1 a2 a3 a4 a5", "b0 b1 b2"


@pytest.mark.parametrize("agent", payloads.SHELLS)
def test_a_command_earns_its_lines_once(indexed, agent):
    command = "head -n 22 a.py; cat src/b.py"
    sent = payloads.SHELLS[agent](indexed, command, printed(indexed, command).rstrip())
    assert [send(sent)["chunks"], send(sent)["chunks"]] == [5, 0]
    assert symbols_read(indexed) == f"a0 a1 {B}"
    assert indexed.sql("SELECT DISTINCT session FROM reads") == [("s1",)]


@pytest.mark.parametrize("agent", payloads.READERS)
def test_a_read_earns_its_lines(indexed, agent):
    send(payloads.READERS[agent](indexed, "src/b.py", 1, module("b", 3)))
    send(payloads.READERS[agent](indexed, "a.py", 13, "\n".join(module("a", 3).split("\n")[12:])))
    assert symbols_read(indexed) == f"a1 a2 {B}"


def test_a_failed_command_earns_what_it_printed(indexed):
    output = f"{module('a', 6)}cat: missing: No such file or directory\n{module('b', 3)}"
    sent = payloads.claude_failure(indexed, "cat a.py missing src/b.py", output)
    assert indexed.run("hook", input=json.dumps(sent)).stderr == ""
    assert symbols_read(indexed) == f"{A} {B}"


def test_calls_whose_text_may_not_have_reached_the_model_earn_nothing(indexed):
    read = {"tool_name": "Read", "tool_output": '{"file_path": "a.py", "content_length": 9}'}
    for sent in (
        codex_bash(indexed, "cat a.py") | {"tool_use_id": "exec-5f1c"},
        payloads.cursor(indexed, "", "") | read | {"tool_input": {"file_path": "a.py"}},
        payload(indexed, "read_file", {"filePath": "a.py", "startLine": 1, "endLine": 70}, ""),
        payloads.claude_failure(indexed, "", module("a", 6), "Read"),
    ):
        assert send(sent)["chunks"] == 0


@pytest.mark.parametrize("text", [module("b", 3), payloads.rows(module("b", 3), 1, ". ")])
def test_copilots_two_payloads_for_one_call_count_once(indexed, text):
    viewed = payloads.copilot_view(indexed, "src/b.py", 1, text)
    ran = payloads.copilot(indexed, "cat a.py", module("a", 6))
    for sent, chunks in ((viewed, 3), (ran, 6)):
        assert send(payloads.as_for_claudes_hooks(sent))["chunks"] == chunks
        assert send(sent)["chunks"] == 0


def test_copilots_preview_and_its_setting(indexed, monkeypatch):
    indexed.write("short.py", text := "import os\n\n\n" + module("s", 2))
    header = "Output too large to read at once (23.7 KB). Saved to: /x\n\nPreview (500 chars):\n"
    assert send(payloads.copilot(indexed, "cat short.py", header + text[:500]))["partial"] == 1
    monkeypatch.setenv("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES", "1000")
    send(payloads.copilot(indexed, "cat a.py", module("a", 6)))
    assert symbols_read(indexed).strip() == ""


def test_geminis_cut_follows_its_settings(indexed):
    indexed.write(".gemini/settings.json", '{"tools": {"truncateToolOutputThreshold": 3000}} //')
    send(payloads.gemini(indexed, "cat ../a.py", module("a", 6), dir_path="src"))
    assert symbols_read(indexed) == "a0 a2 a3 a4 a5"


def test_gemini_may_append_instructions_to_a_file(indexed):
    text = module("b", 3)[:-17] + "\n\n--- Newly Discovered Project Context ---\nBe kind."
    assert send(payloads.gemini_read(indexed, "src/b.py", 1, text))["partial"] == 1


POWERSHELL = {
    "Get-Content a.py": ("cat a.py", A),
    r"gc -LiteralPath '.\src\b.py' -Raw -Encoding utf8": ("cat src/b.py", B),
    r"gc a.py,src\b.py 2>$null": ("cat a.py src/b.py", f"{A} {B}"),
    "Set-Location src; type b.py": ("cat src/b.py", B),
    "Get-Content -Path a.py -TotalCount 22": ("head -22 a.py", "a0 a1"),
    "get-content a.py -Tail 10": ("tail -10 a.py", "a5"),
    "Get-Content a.py | Select-Object -Skip 12 -First 22": ("sed -n 13,34p a.py", "a1 a2"),
    "Get-Content a.py | select -Last 9": ("tail -9 a.py", ""),
    "Get-Content a.py | select -Index (24..33)": ("sed -n 25,34p a.py", "a2"),
    "(Get-Content a.py)[12..21]": ("sed -n 13,22p a.py", "a1"),
    "Get-Content a.py | Where-Object { $true }": ("cat a.py", ""),
}


def test_powershell(indexed):
    for command, (alike, expected) in POWERSHELL.items():
        output = printed(indexed, alike).replace("\n", "\r\n")
        send(payloads.claude(indexed, command, output, "PowerShell"))
        assert symbols_read(indexed) == expected, command
        indexed.call("read", ".", undo=True)
    send(payloads.copilot(indexed, r"type src\b.py", module("b", 3), "powershell"))
    send(codex_bash(indexed, r"pwsh -NoProfile -Command 'gc .\a.py -Head 10'", module("a", 1)))
    send(codex_bash(indexed, r"Get-Content .\a.py -Tail 10", printed(indexed, "tail a.py")))
    assert symbols_read(indexed) == f"a0 a5 {B}"


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_prints_what_those_cases_say(indexed, monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    script = "".join(f"Push-Location; {each}; Pop-Location; '====';" for each in POWERSHELL)
    command = ["pwsh", "-NoProfile", "-Command", script]
    output = subprocess.run(command, cwd=indexed.root, capture_output=True, text=True).stdout
    expected = [printed(indexed, alike).rstrip() for alike, _ in POWERSHELL.values()]
    assert [each.rstrip() for each in output.split("====\n")[:-1]] == expected
