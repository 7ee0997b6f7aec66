"""What tests share: a repository to work in, the real command, and waiting."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing

import apsw

from auwai import store

AUWAI = [sys.executable, "-m", "auwai"]


def chunk(id, path="a.py", start=1, end=None, symbol=None, hash=None, **more):
    """A line of chunks.jsonl, as another producer would write it."""
    return {
        "id": id,
        "path": path,
        "start_line": start,
        "end_line": end or start + 4,
        "symbol": id if symbol is None else symbol,
        "kind": "function",
        "language": "python",
        "tokens": 10,
        "scope": "source",
        "hash": hash or f"hash-{id}",
    } | more


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def wait_for(condition, seconds=30):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


class Project:
    def __init__(self, root):
        self.root = root
        self.folder = root / ".auwai"
        self.database = self.folder / "auwai.sqlite"
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def put_chunks(self, *rows):
        return self.write(".auwai/chunks.jsonl", jsonl(rows))

    def put_findings(self, *rows):
        return self.write(".auwai/findings.jsonl", jsonl(rows))

    def ledger(self, **options):
        return store.Ledger(self.root, **options)

    def call(self, method, *arguments, session=None, **options):
        """One method of a fresh Ledger."""
        with self.ledger(session=session) as ledger:
            result = getattr(ledger, method)(*arguments, **options)
            return list(result) if method in ("chunks", "events") else result

    def sync(self, **options):
        return store.sync_index(self.root, **options)

    def read_ids(self):
        return {each.id for each in self.call("chunks") if each.read}

    def actions(self, kind):
        return [event.action for event in self.call("events", kind=kind)]

    def sql(self, query, *values):
        """Straight from the database, with no sync."""
        with closing(apsw.Connection(str(self.database), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
            db.set_busy_timeout(30_000)
            return db.execute(query, values).fetchall()

    def assert_verified(self):
        assert store.verify(self.root).problems == []

    def delete_ledger(self):
        for path in self.folder.glob("auwai.sqlite*"):
            path.unlink()

    def run(self, *arguments, code=0, input=None, cwd=".", env=None):
        """The real command, in a process of its own."""
        done = subprocess.run(
            [*AUWAI, *arguments],
            cwd=self.root / cwd,
            input=input or "",
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr or done.stdout
        return done

    def json(self, *arguments, **options):
        printed = self.run(*arguments, "--json", **options).stdout
        return [json.loads(line) for line in printed.split("\n") if line]

    def git(self, *arguments):
        command = ["git", "-c", "init.defaultBranch=main", *arguments]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, message="change"):
        if not (self.root / ".git").exists():
            self.git("init")
        self.git("add", "--all")
        if (self.folder / "findings.jsonl").is_file():  # as a team that has chosen to track it
            self.git("add", "--force", "--", str(self.folder / "findings.jsonl"))
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()
