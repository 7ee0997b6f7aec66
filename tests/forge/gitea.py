"""A real Gitea on loopback."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.support import wait_for

SETTINGS = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
"""


class Server:
    def __init__(self, url, tokens):
        self.url, self.tokens = url, tokens

    def ask(self, who, method, path, body=None):
        headers = {"Authorization": f"token {self.tokens[who]}"}
        answer = httpx2.request(
            method,
            f"{self.url}/api/v1/{path}",
            json=body,
            headers=headers,
            timeout=60,
            trust_env=False,
        )
        return answer.raise_for_status().json() if answer.content else None

    def git_url(self, who, repository):
        return f"{self.url}/{repository}.git".replace("//", f"//{who}:{self.tokens[who]}@")


@contextmanager
def running(*users):
    # It refuses to run as root, and `nobody` may not enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        program = shutil.copy(shutil.which("gitea"), folder)
        (settings := Path(folder, "custom/conf/app.ini")).parent.mkdir(parents=True)
        settings.write_text(SETTINGS.format(port=port, user=user or getpass.getuser()))
        for path in (folder, *Path(folder).rglob("*")) if user else ():
            shutil.chown(path, user)
        environment = {"HOME": folder, "GITEA_WORK_DIR": folder, "PATH": os.defpath}
        options = {
            "cwd": folder,
            "user": user,
            "env": environment | {"USER": user or getpass.getuser()},
        }

        def run(*words):
            return subprocess.run(
                [program, *words], check=True, capture_output=True, text=True, **options
            ).stdout

        run("migrate")
        tokens = {}
        for name in users:
            account = (
                "--username",
                name,
                "--password",
                "made-up-1",
                "--email",
                f"{name}@example.com",
            )
            made = run(
                "admin",
                "user",
                "create",
                *account,
                "--must-change-password=false",
                "--access-token",
            )
            tokens[name] = re.search(r"\b[0-9a-f]{40}\b", made)[0]
        url = f"http://127.0.0.1:{port}"

        def is_up():
            with suppress(httpx2.TransportError):
                return httpx2.get(f"{url}/api/v1/version", trust_env=False).is_success

        with subprocess.Popen(
            [program, "web"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
        ) as server:
            try:
                wait_for(is_up, 60)
                yield Server(url, tokens)
            finally:
                server.kill()
