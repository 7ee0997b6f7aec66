"""Running git. A failure raises: it is never taken for an empty answer."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from auwai.errors import GitError
from auwai.trace import trace

# Inside a git hook these point at the hook's repository, whichever folder we name.
_BORROWED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def attempt(
    folder: Path, *arguments: str, input: bytes = b"", more_environment: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, whatever its exit code. Its messages are in English."""
    trace(f"running git {' '.join(arguments)[:200]}")
    # A repository's own settings can name a program for core.fsmonitor.
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _BORROWED}
    environment |= {"LANGUAGE": "en", **more_environment}
    try:
        return subprocess.run(command, input=input, capture_output=True, env=environment)
    except FileNotFoundError:
        raise GitError("git is not installed") from None


def checked(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        raise GitError(complaint(done))
    return done.stdout


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    said = " ".join(done.stderr.decode(errors="replace").split())[:1000]
    return said.removeprefix("fatal: ") or f"git exited with {done.returncode}"


def run(folder: Path, *arguments: str, input: bytes = b"") -> bytes:
    """What git prints."""
    return checked(attempt(folder, *arguments, input=input))


def ask(folder: Path, *arguments: str, input: bytes = b"") -> bytes | None:
    """As `run`, for a command that says "no" by exiting with 1."""
    done = attempt(folder, *arguments, input=input)
    return None if done.returncode == 1 else checked(done)
