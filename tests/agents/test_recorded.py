"""What the real agents sent, as `scripts/test-agents --record` kept it, played again."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.agents.real import recording, source
from tests.agents.support import send
from tests.support import AUWAI, jsonl

PLANS = sorted(recording.FOLDER.glob("plan.*.json"))
HOOKS = sorted(set(recording.FOLDER.glob("*.json")) - set(PLANS))
# The most that each showed its model whole.
LIMITS = {"claude": 50_000, "codex-direct": 10_000, "copilot": 20_480}
LIMITS |= {"codex-scripts": 40_000, "gemini": 40_000}


@pytest.mark.parametrize("file", HOOKS, ids=lambda file: file.stem)
def test_the_hook_credits_what_the_model_got(project, file):
    source.write(project)
    record = recording.load(file, project.root.parent)
    if "transcript" in record:
        path = Path(record["hook"][0]["transcript_path"])
        path.parent.mkdir(parents=True)
        path.write_bytes(jsonl(record["transcript"]))
    for payload in record["hook"]:
        send(payload)
    assert record["shown"]
    source.assert_earned(project, record["shown"])
    if file.stem.startswith("shell"):
        assert project.call("status", "src/small.py").percent == 100
    if "transcript" in record:
        assert project.call("backfill", path).chunks == 0, "a call counts once"


@pytest.mark.parametrize("agent", LIMITS)
def test_a_server_that_was_set_up_for_claude_fits_its_real_client(project, agent):
    pytest.importorskip("mcp")
    source.write(project)
    record = recording.load(recording.FOLDER / f"plan.{agent}.json", project.root.parent)
    command = [*AUWAI, "mcp", "--numbered", "--max-bytes", "50000"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.root, text=True, **pipes) as server:
        for message in record["mcp"]:
            print(json.dumps(message), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())
    size = len(reply["result"]["content"][0]["text"].encode())
    assert 0.8 * LIMITS[agent] < size <= LIMITS[agent]
