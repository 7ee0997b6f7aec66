"""Naming the processes that hold a lock. Only Linux tells, in /proc/locks.

To ask the file itself we would have to open it, and closing it would drop SQLite's locks.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

# The bytes of the -shm file that SQLite locks.
_WRITER, _READERS = range(120, 121), range(123, 128)
_LOCK = re.compile(r"^\d+: \w+ +\w+ +(\w+) +(\d+) \w+:\w+:(\d+) (\d+) (\w+)$", re.MULTILINE)


def writers(database: Path) -> set[int]:
    return _pids(f"{database}-shm", "WRITE", _WRITER) or _pids(database, "WRITE")


def writer(database: Path) -> str:
    return _named(writers(database))


def readers(database: Path) -> str:
    return _named(_pids(f"{database}-shm", "READ", _READERS))


def of_file(path: Path) -> str:
    return _named(_pids(path, "WRITE"))


def _pids(path: str | Path, kind: str, span: range = range(2**62)) -> set[int]:
    try:
        inode, locks = os.stat(path).st_ino, Path("/proc/locks").read_text()
    except OSError:
        return set()
    return {
        int(pid)
        for its_kind, pid, its_inode, first, last in _LOCK.findall(locks)
        if (its_kind, int(its_inode)) == (kind, inode)
        and int(first) < span.stop
        and (last == "EOF" or int(last) >= span.start)
    }


def _named(pids: set[int]) -> str:
    return " or ".join(map(_process, sorted(pids)[:3])) or "another process"


def _process(pid: int) -> str:
    with suppress(OSError):
        words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")
        if len(words) > 1 and os.path.basename(words[1]) == "auwai":
            del words[0]  # the interpreter
        command = " ".join(" ".join([os.path.basename(words[0]), *words[1:]]).split())
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1]
        suspended = ", suspended" if state in b"Tt" else ""
        return f"pid {pid} (`{command[:60]}{'...' * (len(command) > 60)}`{suspended})"
    return f"pid {pid}"
