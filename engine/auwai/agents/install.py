"""Adding the MCP server, the hook and the skill to a project's settings, and taking them out."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import InlineTable

from auwai.adapters import ADAPTERS, SETUPS
from auwai.adapters.setup import Hooks, Server, Setup
from auwai.agents.settings import Edit, Settings, edited, member
from auwai.errors import InputError
from auwai.formats.project_files import Change, read
from auwai.git import checkout
from auwai.repo import Config, Repo

_OUR_HOOK = re.compile(r"""\bauwai(\.exe)?['"]?\s(.*\s)?hook\b""")


class _Ours(NamedTuple):
    """A handler that runs our hook."""

    handler: Settings
    group: Settings | None  # if it stands under a matcher


def launcher() -> list[str]:
    """A command that starts this auwai from an agent, which has not activated our environment."""
    script = shutil.which("auwai", path=sysconfig.get_path("scripts"))
    if script is None:
        return [sys.executable, "-P", "-m", "auwai"]
    found = shutil.which("auwai")
    if found and os.path.samefile(found, script):
        activated = sys.prefix != sys.base_prefix and Path(found).parent == Path(script).parent
        if not activated:
            return ["auwai"]
    return [script]


def changes(repo: Repo, agent: str, command: list[str] | None) -> list[Change]:
    """Writes nothing, so that one bad file leaves all of them as they were."""
    setup = SETUPS[agent]
    edits: dict[str, list[Edit]] = defaultdict(list)
    limit = next(each.max_bytes for each in ADAPTERS if each.name == agent)
    options = [["--numbered"], ["--max-bytes", str(limit)]]
    edits[setup.server.file].append(partial(_add_server, setup.server, command, options))
    spellings: list[str] = []
    for name in filter(None, (_hooks_file(repo, setup), setup.hooks.personal_file)):
        edits[name].append(partial(_add_hook, setup.hooks, command, spellings))
    return [*(edited(repo, *each) for each in edits.items()), _skill(repo, setup, wanted=True)]


def home_of(agent: str) -> Repo:
    """The user's own settings lie there as a project's do."""
    if not (variable := SETUPS[agent].home_variable):
        raise InputError(f"{agent} finds the project's settings from any folder; leave out --user")
    return Repo(Path(os.path.realpath(os.environ.get(variable) or Path.home())), Config())


def keep_out_of_git(repo: Repo, agent: str) -> None:
    """The agent will save the user's own choices in that file."""
    name = SETUPS[agent].hooks.personal_file
    top = checkout.around(repo.root)
    if name and top and checkout.is_sound(git := checkout.common_folder(top)):
        file, line = git / "info/exclude", f"**/{name}".encode()
        before = file.read_bytes() if file.exists() else b""
        if line not in before.splitlines():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(b"\n".join([*before.splitlines(), line, b""]))


def removals(repo: Repo, agent: str, command: list[str] | None) -> list[Change]:
    """The changes that take out what `changes` put in."""
    setup = SETUPS[agent]
    edits: dict[str, list[Edit]] = {setup.server.file: [partial(_remove_server, setup.server)]}
    names = setup.hooks.file, _hooks_file(repo, setup), setup.hooks.personal_file
    for name in dict.fromkeys(filter(None, names)):
        edits.setdefault(name, []).append(partial(_remove_hook, setup.hooks, _hook_line(command)))
    return [*(edited(repo, *each) for each in edits.items()), _skill(repo, setup, wanted=False)]


def _hooks_file(repo: Repo, setup: Setup) -> str:
    """Codex takes hooks in its TOML too, and warns about a project that has them in both files."""
    found = set[str]()

    def look(settings: Settings) -> None:
        hooks = settings.get("hooks")
        if isinstance(hooks, Mapping):
            found.update(event for event, entries in hooks.items() if isinstance(entries, list))

    if setup.server.file.endswith(".toml"):
        edited(repo, setup.server.file, [look])
    return setup.server.file if found else setup.hooks.file


def _add_server(
    server: Server, command: list[str] | None, options: list[list[str]], settings: Settings
) -> None:
    servers = member(settings, server.key, dict)
    program, *arguments = command or launcher()
    if servers.get("auwai") is None:
        # Assigned whole: in a table that is split over the file, tomlkit loses later edits to it.
        entry = tomlkit.inline_table() if isinstance(servers, InlineTable) else dict[str, Any]()
        words = [*arguments, "mcp", *chain(*options)]
        entry.update(command=program, args=words, **deepcopy(server.more))
        servers["auwai"] = entry
        return
    entry = member(servers, "auwai", dict)
    if "url" in entry and not command:
        return
    old = entry.get("args")
    words = list(old) if isinstance(old, list) and "mcp" in old else []
    own = list(takewhile(lambda word: word != "mcp", reversed(words)))[::-1]  # the user's options
    given = {str(word).partition("=")[0] for word in own}
    added = [word for option in options if option[0] not in given for word in option]
    if command or not _runs(entry.get("command")):
        entry.update(command=program, args=[*arguments, "mcp", *own, *added])
    elif words and added:
        entry["args"] = [*words, *added]
    for key, value in deepcopy(server.more).items():
        theirs = entry.get(key)
        if theirs is None:
            entry[key] = value
        elif isinstance(theirs, dict) and isinstance(value, dict):
            theirs.update({name: each for name, each in value.items() if name not in theirs})
        elif isinstance(theirs, list) and key == "env_vars":
            theirs.extend([name for name in value if name not in theirs])


def _remove_server(server: Server, settings: Settings) -> None:
    servers = settings.get(server.key)
    if isinstance(servers, dict) and "auwai" in servers:
        del servers["auwai"]
        if not servers:
            del settings[server.key]


def _hook_line(command: list[str] | None) -> str:
    return shlex.join([*(command or launcher()), "hook"])


def _add_hook(
    hooks: Hooks, command: list[str] | None, spellings: list[str], settings: Settings
) -> None:
    """The user's own spelling of the command, once met, serves the other events and files too."""
    settings.update({key: value for key, value in hooks.header.items() if key not in settings})
    events = member(settings, "hooks", dict)
    usual = _hook_line(command)
    for handler, _ in (each for name in hooks.events for each in _ours(events.get(name), usual)):
        if command or not _runs(shlex.split(handler["command"])[0]):
            handler["command"] = usual
        spellings.append(handler["command"])
    line = spellings[0] if spellings else usual
    for event in hooks.events:
        matcher = (hooks.matchers or {}).get(event)
        entries = member(events, event, list) if event in events else []
        for _, group in (ours := _ours(entries, usual)):
            if (
                group
                and len(group["hooks"]) == 1
                and group.get("matcher") in hooks.earlier_matchers
            ):
                group["matcher"] = matcher
        if not ours:
            entry = {"command": line, **hooks.handler}
            if hooks.matchers:
                entry = {"matcher": matcher, "hooks": [entry]} if matcher else {"hooks": [entry]}
            if event in events:
                events[event].append(entry)
            else:
                events[event] = [entry]


def _remove_hook(hooks: Hooks, line: str, settings: Settings) -> None:
    """With it goes each list or table that held nothing else."""
    events = settings.get("hooks")
    if not (isinstance(events, dict) and events):
        return
    for event in hooks.events:
        for handler, group in _ours(events.get(event), line):
            if group and len(group["hooks"]) > 1:
                group["hooks"].remove(handler)
            elif len(events[event]) > 1:
                events[event].remove(group or handler)
            else:
                del events[event]
    if not events:
        del settings["hooks"]
        if settings == hooks.header:
            settings.clear()


def _ours(entries: object, line: str) -> list[_Ours]:
    """Among the entries of one event. `line` is ours too, whatever it calls the program."""
    found = []
    for entry in entries if isinstance(entries, list) else ():
        is_group = isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
        for handler in entry["hooks"] if is_group else [entry]:
            command = handler.get("command") if isinstance(handler, dict) else None
            if isinstance(command, str) and (command == line or _OUR_HOOK.search(command)):
                found.append(_Ours(handler, entry if is_group else None))
    return found


def _runs(program: object) -> bool:
    """False only for a program that is plainly gone; the user's own spelling stays."""
    if not isinstance(program, str):
        return False
    return not os.path.isabs(program) or "$" in program or bool(shutil.which(program))


def _skill(repo: Repo, setup: Setup, *, wanted: bool) -> Change:
    name = f"{setup.skills}/auwai/SKILL.md"
    ours, found = Path(__file__).with_name("SKILL.md").read_text("utf-8"), read(repo, name)
    if found is None:
        return Change(name, "created", "", ours) if wanted else Change(name, "unchanged", "", "")
    if found.split() != ours.split():
        return Change(name, "kept", found, found)
    return Change(name, "unchanged", found, found) if wanted else Change(name, "removed", found, "")
