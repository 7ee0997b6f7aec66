"""Operations to interrupt, and what must hold afterwards."""

import os
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from auwai.formats import disk
from tests.support import Project, chunk, jsonl

TEXT = "recorded while it is interrupted"


@dataclass(frozen=True)
class State:
    version: list
    chunks: list
    findings: list
    events: list


def state(project):
    """Straight from the database. It leaves out what differs from run to run: times and ids."""
    return State(
        project.sql("SELECT user_version, count(*) FROM pragma_user_version, sqlite_schema"),
        project.sql(
            """SELECT id, hash, start_line, read, read_count
               FROM chunks JOIN coverage ON chunk = key ORDER BY id"""
        ),
        project.sql("SELECT text, chunk_id, stale, status FROM findings ORDER BY text"),
        project.sql("SELECT kind, action FROM events ORDER BY seq"),
    )


class Saved:
    """A folder's files. They are put back in place, since a ledger notices that it was copied."""

    def __init__(self, root):
        self.root = root
        self.files = {path: Path(path).read_bytes() for path in self._paths()}

    def _paths(self):
        return [f"{folder}/{name}" for folder, _, names in os.walk(self.root) for name in names]

    def restore(self):
        for path in self._paths():
            if path not in self.files:
                os.unlink(path)
        for path, content in self.files.items():
            if not os.path.exists(path) or Path(path).read_bytes() != content:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(content)


class Scene:
    """A project, and an operation that takes it from `before` to `after`."""

    def __init__(self, folder, rng, size):
        self.folder, self.rng, self.size = folder, rng, size
        self.project = Project(folder / "project")
        self.set_up()
        self.saved, self.before = Saved(self.project.root), state(self.project)
        self.run()
        self.after = state(self.project)
        assert self.after != self.before

    def run(self):
        with self.project.ledger() as ledger:
            self.operate(ledger)

    def check(self, acknowledged):
        """Returns whether the interrupted operation had committed."""
        found = state(self.project)
        assert found == self.after if acknowledged else found in (self.before, self.after)
        self.project.assert_verified()
        right = self.heal(found == self.after)
        healed = state(self.project)
        assert (healed.chunks, healed.findings) == (right.chunks, right.findings)
        assert healed.version == right.version
        assert healed.events[: len(found.events)] == found.events
        return found == self.after

    def heal(self, committed):
        """Do what a user would do next, and return the state that it should give."""
        self.run()
        return self.after

    def write_module(self, project, number):
        values = (self.rng.randrange(3) for _ in range(self.size))
        functions = (f"def f{n}():\n    return {value}\n\n\n" for n, value in enumerate(values))
        project.write(f"m{number}.py", f"{''.join(functions)}N = {self.rng.random()}\n")

    def index_and_mark(self):
        for number in range(self.size):
            self.write_module(self.project, number)
        self.project.call("index")
        self.mark()

    def mark(self):
        self.project.call("read", ".")
        self.project.call("record", "m0.py:1", "the first")


class Sync(Scene):
    def set_up(self):
        self.put_index()
        self.mark()
        about = self.rng.choice(self.put_index("again"))
        with (self.project.folder / "findings.jsonl").open("ab") as file:
            file.write(jsonl([{"chunk_id": about["id"], "hash": about["hash"], "text": TEXT}]))

    def put_index(self, first="once"):
        size, choose = self.size, self.rng.randrange
        rows = [
            chunk(f"c{n}", f"m{n // size}.py", 1 + n % size * 5, hash=f"{n}-{n and choose(3)}")
            for n in range(size * size)
        ]
        self.project.put_chunks(*rows, chunk(first, "other.py"))
        return rows

    def operate(self, ledger):
        ledger.sync()


class Record(Scene):
    def set_up(self):
        self.index_and_mark()

    def operate(self, ledger):
        ledger.record("m0.py:1", TEXT)

    def is_written(self):
        return TEXT.encode() in (self.project.folder / "findings.jsonl").read_bytes()

    def heal(self, committed):
        """A kill can leave the line without the commit. The next command then takes it in."""
        assert self.is_written() or not committed
        self.project.call("catch_up")
        return self.after if self.is_written() else self.before


class Refresh(Scene):
    def set_up(self):
        self.index_and_mark()
        for number in self.rng.sample(range(self.size), self.rng.randint(1, self.size)):
            self.write_module(self.project, number)

    def operate(self, ledger):
        ledger.refresh()


class Rebuild(Scene):
    def set_up(self):
        self.index_and_mark()

    def operate(self, ledger):
        ledger.rebuild()


class Migration(Scene):
    def set_up(self):
        self.version = self.rng.choice((1, 2))
        with tarfile.open(Path(__file__).parents[1] / f"compat/v{self.version}.tar.gz") as archive:
            archive.extractall(self.folder, filter="data")
        self.project = Project(self.folder / "own")
        shutil.rmtree(self.project.root / ".git", ignore_errors=True)

    def operate(self, ledger):
        """Opening it was the operation."""

    def heal(self, committed):
        self.run()
        backup = Project(self.project.root)
        backup.database = backup.folder / f"auwai.sqlite.v{self.version}.backup"
        assert state(backup) == self.before
        return self.after


class InGit(Scene):
    def commit(self):
        for number in range(self.size):
            self.write_module(self.project, number)
        self.project.git("init", "--template=")
        self.project.commit()
        self.project.call("index")

    def logs(self):
        return sorted(self.project.root.glob(".git/auwai/marks/*.jsonl"))


class Append(InGit):
    """A read, which is committed and then appended to the log."""

    def set_up(self):
        self.commit()
        self.project.call("read", "m0.py")

    def operate(self, ledger):
        ledger.read(".")

    def heal(self, committed):
        """The next command leaves each read in the log, once."""
        self.project.call("catch_up")
        (log,) = self.logs()
        assert log.read_bytes().count(b"\n") == 1 + committed
        assert self.project.sql("SELECT stamp FROM logs WHERE name GLOB 'marks/*'") == [
            (disk.stamp(log),)
        ]
        return self.after if committed else self.before


class Pull(InGit):
    def set_up(self):
        self.commit()
        other = Project(self.folder / "other")
        other.git("clone", "--template=", str(self.project.root), ".")
        other.call("index")
        for number in range(self.size):
            other.call("read", f"m{number}.py")
        other.call("record", "m0.py:1", TEXT)
        remote = Project(self.folder / "remote.git")
        remote.git("init", "--bare", "--template=")
        for each in (other, self.project):
            each.git("remote", "add", "shared", str(remote.root))
        other.call("push", "shared", findings=True)
        (head,) = other.root.glob(".git/auwai/marks/*.head")
        self.their_log = head.with_suffix(".jsonl").read_bytes()

    def operate(self, ledger):
        assert ledger.pull("shared").problems == []

    def heal(self, committed):
        assert [log.read_bytes() for log in self.logs()] in ([], [self.their_log])
        if any(self.project.root.glob(".git/auwai/findings/*.jsonl")) and self.logs():
            self.project.call("catch_up")  # once both logs have come, any command will do
        else:
            self.run()
        return self.after


SCENES = {
    scene.__name__.lower(): scene
    for scene in (Sync, Record, Migration, Pull, Append, Refresh, Rebuild)
}
