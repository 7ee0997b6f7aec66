"""One run of a real agent: in a repository and a home of its own, with a scripted model."""

import json
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

from tests.agents.real import source
from tests.agents.real.model import Model, serving
from tests.agents.real.programs import PROGRAMS
from tests.support import AUWAI

_PROGRAMS = Path(__file__).parents[3] / ".agents-under-test/node_modules/.bin"
_PATIENCE = 300

# What the agent sends to the hook and the server is kept, to look at and to record.
_LAUNCHER = """#!/bin/sh
case $1 in
    hook | mcp) tee "{sent}/$(date +%s%N).$1" | {auwai} "$@" ;;
    *) exec {auwai} "$@" ;;
esac
"""


class Rig:
    def __init__(self, project, name):
        interfaces = [each for _, each in socket.if_nameindex()]
        assert interfaces == ["lo"], "agents run only without a network: use scripts/test-agents"
        self.name, self.agent = name, PROGRAMS[name]
        self.project, self.folder = project, project.root.parent
        self.home, self.sent, self._bin = (self.folder / each for each in ("home", "sent", "bin"))
        for folder in (self.home, self.sent, self._bin):
            folder.mkdir()
        launcher = self._bin / "auwai"
        launcher.write_text(_LAUNCHER.format(sent=self.sent, auwai=shlex.join(AUWAI)))
        launcher.chmod(0o755)
        source.write(project)
        self.install(self.agent.name)

    def install(self, agent, *options):
        self.project.run(
            "install", agent, "--command", "auwai", *options, env={"HOME": str(self.home)}
        )

    def run(self, script, start="."):
        """Returns the lines that reached the model."""
        model = Model(self.agent, script)
        path = (self._bin, _PROGRAMS, Path(shutil.which("node")).parent, os.defpath)
        bare = {"HOME": str(self.home), "TMPDIR": str(self.folder), "LANG": "C.UTF-8"}
        bare["PATH"] = os.pathsep.join(map(str, path))
        (self.home / ".profile").write_text(f"PATH={shlex.quote(bare['PATH'])}")  # for login shells
        with serving(model, self.agent.endpoint) as url:
            done = subprocess.run(
                self.agent.command,
                cwd=self.project.root / start,
                env=bare | self.agent.prepare(self.home, url),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=_PATIENCE,
            )
        received = json.dumps(model.requests, ensure_ascii=False, indent=1)
        (self.folder / "requests.json").write_text(received)
        (self.folder / "output.txt").write_text(done.stdout)
        if model.error:
            raise model.error
        assert model.is_finished and not done.returncode, done.stdout[-3000:]
        return source.shown_in(received)
