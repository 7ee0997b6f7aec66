import json
import os
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest
import yaml

from auwai.agents import install
from auwai.errors import InputError
from auwai.formats import project_files
from auwai.repo import find_repo
from tests.agents.payloads import SHELLS
from tests.agents.support import printed, symbols_read

FILES = {
    "claude": [".mcp.json", ".claude/settings.json", ".claude/skills/auwai/SKILL.md"],
    "codex": [".codex/config.toml", ".codex/hooks.json", ".agents/skills/auwai/SKILL.md"],
    "cursor": [".cursor/mcp.json", ".cursor/hooks.json", ".cursor/skills/auwai/SKILL.md"],
    "gemini": [".gemini/settings.json", ".gemini/settings.json", ".gemini/skills/auwai/SKILL.md"],
    "copilot": [".github/mcp.json", ".github/hooks/auwai.json", ".github/skills/auwai/SKILL.md"],
}
PASSED_ON = ["AUWAI_SESSION", "AUWAI_AUTHOR", "AOUO_HOME", "CODEX_HOME"]
PASSED_ON += ["XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"]
PERSONAL = ".claude/settings.local.json"


def load(project, name):
    parse = tomllib.loads if name.endswith(".toml") else json.loads
    return parse((project.root / name).read_text("utf-8"))


def set_up(project, agent, command=None):
    repo = find_repo(project.root)
    changes = install.changes(repo, agent, command)
    for change in changes:
        project_files.apply(repo, change)
    return [change.action for change in changes]


@pytest.mark.parametrize("agent", FILES)
def test_what_is_installed_runs_without_auwai_on_the_path(indexed, agent):
    assert "+" in indexed.run("install", agent, "--dry-run").stdout
    assert not any((indexed.root / name).exists() for name in FILES[agent])
    rows = indexed.json("install", agent, cwd="src", env={"PATH": os.defpath})
    names = FILES[agent] + [PERSONAL] * (agent == "claude")
    assert {row["path"]: row["action"] for row in rows} == dict.fromkeys(names, "created")
    assert set_up(indexed, agent) == ["unchanged"] * len(rows)

    servers, hooks, skill = FILES[agent]
    bare = {"cwd": indexed.root, "env": {"PATH": os.defpath}, "text": True, "check": True}
    [entry], *_ = load(indexed, hooks)["hooks"].values()
    seen = json.dumps(SHELLS[agent](indexed, "head a.py", printed(indexed, "head a.py")))
    subprocess.run(entry.get("hooks", [entry])[0]["command"], shell=True, input=seen, **bare)
    assert symbols_read(indexed) == "a0"
    listed, *_ = load(indexed, servers).values()
    command = [listed["auwai"]["command"], *listed["auwai"]["args"], "--help"]
    assert "over MCP" in subprocess.run(command, capture_output=True, **bare).stdout
    front = yaml.safe_load((indexed.root / skill).read_text().split("---")[1])
    assert list(front) == ["name", "description"]


def test_a_bare_name_is_written_only_if_it_outlives_the_shell(tmp_path, monkeypatch):
    scripts = sysconfig.get_path("scripts")
    script = shutil.which("auwai", path=scripts)
    monkeypatch.setattr("sys.base_prefix", "/elsewhere")
    monkeypatch.setenv("PATH", scripts)
    assert install.launcher() == [script]
    (tmp_path / "auwai").symlink_to(script)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install.launcher() == ["auwai"]


def test_json_settings_keep_their_content_layout_and_mode(project):
    theirs = {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint é"}]}
    before = {"permissions": {"allow": ["Read"]}, "n": 2**70, "hooks": {"PostToolUse": [theirs]}}
    text = "\ufeff" + json.dumps(before, indent="\t").replace("\n", "\r\n")
    path = project.write(".claude/settings.json", text)
    path.chmod(0o600)
    project.write(".mcp.json", "")
    project.write(".claude/skills/auwai/SKILL.md", "mine")
    assert set_up(project, "claude") == ["updated", "updated", "created", "kept"]
    after = load(project, ".claude/settings.json")
    ours = after["hooks"]["PostToolUse"].pop()
    assert ours["matcher"] == "Read|Bash|PowerShell"
    assert after["hooks"].pop("PostToolUseFailure") == [ours]
    assert after == before
    assert path.read_bytes().startswith(b'{\r\n\t"permissions"')
    assert path.stat().st_mode & 0o777 == 0o600
    assert (project.root / ".claude/skills/auwai/SKILL.md").read_text() == "mine"


@pytest.mark.parametrize(
    "servers",
    [
        '[mcp_servers.docs]\ncommand = "d"\n',
        'mcp_servers = { docs = { command = "d" } }\n',
        '[mcp_servers.docs]\ncommand = "d"\n[tui]\nx = 1\n[mcp_servers.more]\ncommand = "e"\n',
    ],
)
@pytest.mark.parametrize("event", ["Stop", "PostToolUse"])
def test_codex_keeps_comments_and_hooks_stay_in_one_file(project, servers, event):
    hooks = f'[[hooks.{event}]]\n[[hooks.{event}.hooks]]\ntype = "command"\ncommand = "bell"\n'
    path = project.write(".codex/config.toml", f"# mine\n{servers}{hooks}")
    before = load(project, ".codex/config.toml")
    assert set_up(project, "codex", ["auwai"]) == ["updated", "created"]
    assert set_up(project, "codex") == ["unchanged"] * 2
    after = load(project, ".codex/config.toml")
    passed_on = {"env_vars": PASSED_ON, "required": True, "startup_timeout_sec": 60}
    serve = ["mcp", "--numbered", "--max-bytes", "40000"]
    assert after["mcp_servers"].pop("auwai") == {"command": "auwai", "args": serve} | passed_on
    events = ("PreToolUse", "PostToolUse", "Stop", "SubagentStop")
    assert {after["hooks"][each].pop()["hooks"][0]["command"] for each in events} == {"auwai hook"}
    assert after == before | {"hooks": {each: [] for each in events} | before["hooks"]}
    assert path.read_text().startswith("# mine\n")
    set_up(project, "codex", ["uvx", "auwai"])
    after = load(project, ".codex/config.toml")
    assert (
        after["mcp_servers"]["auwai"] == {"command": "uvx", "args": ["auwai", *serve]} | passed_on
    )
    assert after["hooks"]["PostToolUse"][-1]["hooks"][0]["command"] == "uvx auwai hook"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ([], ["--numbered", "--max-bytes", "20480"]),
        (["--max-bytes", "9000"], ["--numbered"]),
        (["--max-bytes=9000", "--numbered"], []),
    ],
)
def test_an_earlier_entry_gains_the_agents_limit_unless_it_has_one(project, before, added):
    entry = {"command": "uvx", "args": ["auwai", "mcp", *before]}
    project.write(".github/mcp.json", json.dumps({"mcpServers": {"auwai": entry}}))
    set_up(project, "copilot")
    assert load(project, ".github/mcp.json")["mcpServers"]["auwai"]["args"] == entry["args"] + added


def test_toml_that_would_change_its_meaning_is_refused(project):
    project.write(".codex/config.toml", 'mcp_servers.docs.command = "d"\nmodel = "m"\n')
    with pytest.raises(InputError, match="dotted keys"):
        set_up(project, "codex")


def test_a_chosen_command_stays_and_one_that_is_gone_is_replaced(project):
    project.run("install", "claude", "--command", "uv run auwai")
    assert set_up(project, "claude") == ["unchanged"] * 4
    assert load(project, ".mcp.json")["mcpServers"]["auwai"]["args"][:3] == ["run", "auwai", "mcp"]
    set_up(project, "claude", ["/moved away/auwai"])
    assert set_up(project, "claude") == ["updated"] * 3 + ["unchanged"]
    [group] = load(project, ".claude/settings.json")["hooks"]["PostToolUse"]
    assert "moved" not in group["hooks"][0]["command"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n// note\n"a": 1}', "line 2"),
        ('{"a": 1, "a": 2}', "a appears twice"),
        ("[]", "JSON object"),
        ('{"hooks": {"PostToolUse": {}}}', "PostToolUse must be a list"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_one_bad_file_changes_none(project, content, cause):
    project.write(".claude/settings.json", content)
    with pytest.raises(InputError, match=f"settings.json.*{cause}"):
        set_up(project, "claude")
    assert not (project.root / ".mcp.json").exists()


def test_nothing_is_written_through_a_symlink(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project.root / ".claude").symlink_to(tmp_path / "outside")
    assert "symlink" in project.run("install", "claude", code=1).stderr
    assert list((tmp_path / "outside").iterdir()) == []


def files_of(project):
    found = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_text() for path in found}


def take_out(project, agent):
    repo = find_repo(project.root)
    for change in install.removals(repo, agent, None):
        project_files.apply(repo, change)


def test_uninstalling_one_agent_leaves_the_others_and_then_nothing(project):
    project.commit()
    states = []
    for agent in FILES:
        states.append(files_of(project))
        set_up(project, agent)
    assert "would be removed" in project.run("install", "cursor", "--uninstall", "--dry-run").stdout
    for agent in reversed(FILES):
        take_out(project, agent)
        assert files_of(project) == states.pop()
    rows = project.json("install", "claude", "--uninstall")
    assert [row["action"] for row in rows] == ["unchanged"] * 4


@pytest.mark.parametrize(
    ("agent", "name", "content"),
    [
        ("claude", ".claude/settings.json", {"hooks": {"PostToolUse": [{"hooks": [{"a": 1}]}]}}),
        ("claude", ".claude/skills/auwai/SKILL.md", "mine"),
        ("cursor", ".cursor/hooks.json", {"version": 1, "hooks": {"stop": [{"command": "bell"}]}}),
        ("gemini", ".gemini/settings.json", {"ui": {}, "mcpServers": {"docs": {"command": "d"}}}),
        ("codex", ".codex/config.toml", "# mine\n"),
        ("codex", ".codex/config.toml", 'mcp_servers = { docs = { command = "d" } }\n'),
        ("codex", ".codex/config.toml", '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = "b"\n'),
        ("codex", ".codex/config.toml", '[[hooks.PostToolUse]]\nmatcher = "x"\n[tui]\nx = 1\n'),
    ],
)
def test_uninstalling_keeps_what_is_the_users(project, agent, name, content):
    text = content if isinstance(content, str) else json.dumps(content)
    path = project.write(name, text)
    set_up(project, agent)
    take_out(project, agent)
    assert [each for each, found in files_of(project).items() if found] == [path]
    assert "".join(path.read_text().split()) == "".join(text.split())


def test_an_earlier_set_up_gains_what_is_new(project):
    handler = {"type": "command", "command": "uv run auwai hook", "timeout": 30}
    hooks = {"hooks": {"PostToolUse": [{"matcher": "Read|Bash", "hooks": [handler]}]}}
    project.write(".claude/settings.json", json.dumps(hooks))
    server = '[mcp_servers.auwai]\ncommand = "auwai"\nargs = ["mcp"]\nenv_vars = ["MINE"]\n'
    project.write(".codex/config.toml", server)
    server = {"command": "auwai", "env": {"AUWAI_SESSION": "me"}}
    project.write(".gemini/settings.json", json.dumps({"mcpServers": {"auwai": server}}))
    for agent in ("claude", "codex", "gemini"):
        set_up(project, agent)
    groups = [{"matcher": "Read|Bash|PowerShell", "hooks": [handler]}]
    for name in (".claude/settings.json", PERSONAL):
        assert list(load(project, name)["hooks"].values()) == [groups, groups]
    assert load(project, FILES["codex"][0])["mcp_servers"]["auwai"]["env_vars"][1:] == PASSED_ON
    passed_on = load(project, FILES["gemini"][0])["mcpServers"]["auwai"]["env"]
    assert (passed_on["AUWAI_SESSION"], passed_on["AUWAI_AUTHOR"]) == ("me", "${AUWAI_AUTHOR}")


def test_codex_is_told_which_folder_holds_the_log(indexed):
    indexed.call("read", "a.py")
    advice = tomllib.loads(indexed.run("install", "codex").stderr.partition("config.toml:")[2])
    [folder] = advice["sandbox_workspace_write"]["writable_roots"]
    assert "marks" in os.listdir(folder)


def test_claudes_personal_settings_stay_out_of_git(indexed):
    for _ in range(2):
        indexed.run("install", "claude")
    untracked = indexed.git("ls-files", "--others", "--exclude-standard", ".claude").split()
    assert untracked == FILES["claude"][1:]
    assert (indexed.root / ".git/info/exclude").read_text().count(PERSONAL) == 1


def test_gemini_can_be_set_up_for_every_folder(indexed):
    assert "--user" in indexed.run("install", "gemini").stderr
    file = Path.home() / ".gemini/settings.json"
    assert not file.exists()
    indexed.run("install", "gemini", "--user")
    assert json.loads(file.read_text()) == load(indexed, ".gemini/settings.json")
    indexed.run("install", "gemini", "--user", "--uninstall")
    assert not file.parent.exists()
    assert "leave out --user" in indexed.run("install", "codex", "--user", code=1).stderr
