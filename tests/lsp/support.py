"""A small repository, and a real Neovim that is set up as the manual says."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import wait_for

ROOT = Path(__file__).parents[2]
AUWAI = str(Path(sys.executable).with_name("auwai"))
POOL = """\
def take(pool):
    item = pool.pop()
    note("größe 😀", item)
    return item


def give(pool, item):
    check(item)
    pool.append(item)
    return len(pool)
"""
LONG = "def long():\n" + "".join(f"    a{n} = {n}\n" for n in range(40))


def repository(project, **more):
    for name, text in ({"pool": POOL} | more).items():
        project.write(f"{name}.py", text)
    project.commit()
    project.git("config", "user.email", "ada@example.invalid")
    project.call("index")
    return project


def read_symbols(project):
    return {each.symbol for each in project.call("chunks") if each.read}


_HELPERS = """
messages = {}
vim.lsp.handlers["window/showMessage"] = function(_, said) table.insert(messages, said.message) end
function ask(method, params)
  local client = vim.lsp.get_clients({ name = "auwai", bufnr = 0 })[1]
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  local answer = assert(client:request_sync(method, params, 30000))
  assert(not answer.err, vim.inspect(answer.err))
  return answer.result
end
"""


class Neovim:
    def __init__(self, socket):
        self._remote = ["nvim", "--clean", "--headless", "--server", str(socket), "--remote-expr"]

    def lua(self, expression, *values):
        """Its value. `_A` is the list of the `values`."""
        quoted = [f"vim.json.encode({{{expression}}})", json.dumps(values)]
        code, given = ("'" + each.replace("'", "''") + "'" for each in quoted)
        command = [*self._remote, f"luaeval({code}, json_decode({given}))"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert done.returncode == 0, done.stderr
        return (json.loads(done.stdout) or [None])[0]

    def command(self, line):
        self.lua("vim.cmd(_A[1])", line)

    def edit(self, name):
        self.command(f"edit {name}")
        self.attached()

    def attached(self):
        wait_for(lambda: self.lua("#vim.lsp.get_clients({ bufnr = 0 })"))

    def ask(self, method, **params):
        return self.lua("ask(_A[1], _A[2])", f"textDocument/{method}", params | {"_": 0})

    def lenses(self):
        """What those say that are no buttons, by line."""
        said = (each for each in self.ask("codeLens") or () if not each["command"]["command"])
        return {each["range"]["start"]["line"] + 1: each["command"]["title"] for each in said}

    def actions(self, first, last=None):
        ends = {"line": first - 1, "character": 0}, {"line": last or first - 1, "character": 0}
        where = dict(zip(("start", "end"), ends, strict=True))
        found = self.ask("codeAction", range=where, context={"diagnostics": []}) or ()
        return {each["title"]: each["command"] for each in found}

    def run(self, command):
        return self.lua("ask('workspace/executeCommand', _A[1])", command)

    def act(self, title, first, last=None):
        return self.run(self.actions(first, last)[title])

    def hover(self, line):
        return self.ask("hover", position={"line": line - 1, "character": 0})["contents"]["value"]

    def diagnostics(self):
        return self.lua("vim.diagnostic.get(0)") or []

    def messages(self):
        return self.lua("messages") or []

    def text(self):
        return "\n".join(self.lua("vim.fn.getline(1, '$')"))


@contextmanager
def neovim(folder, *arguments, encoding=None):
    manual = re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)[1]
    command = ", ".join(map(json.dumps, [AUWAI, "lsp", *arguments]))
    offered = f"general = {{ positionEncodings = {{ '{encoding}' }} }}" if encoding else ""
    settings = f"vim.lsp.config('auwai', {{ cmd = {{ {command} }}, capabilities = {{{offered}}} }})"
    with TemporaryDirectory() as short:  # a socket's path has about 100 characters
        init, socket = Path(short, "init.lua"), Path(short, "socket")
        init.write_text(manual + settings + _HELPERS)
        started = ["nvim", "--headless", "-n", "-i", "NONE", "-u", init, "--listen", socket]
        with subprocess.Popen(started, cwd=folder, stdin=subprocess.DEVNULL) as process:
            try:
                wait_for(socket.exists)
                yield Neovim(socket)
            finally:
                process.terminate()  # its server ends with its input
