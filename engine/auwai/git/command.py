"""Running git. A failure raises: it is never taken for an empty answer."""

import os
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from auwai.errors import GitError
from auwai.trace import trace

# Inside a git hook these point at the hook's repository, whichever folder we name.
_BORROWED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_SLOW_SECONDS = 1.0


def attempt(
    folder: Path, *arguments: str, input: bytes = b"", more_environment: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, whatever its exit code. Its messages are in English."""
    trace(f"running git {' '.join(arguments)[:200]}")
    # A repository's own settings can name a program for core.fsmonitor.
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _BORROWED}
    environment |= {"LANGUAGE": "en", **more_environment}
    pipe = subprocess.PIPE
    try:
        git = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    with git, _unless_stuck(git, folder, in_tree={"fetch", "push"}.isdisjoint(arguments)):
        printed = git.communicate(input)
    return subprocess.CompletedProcess(command, git.returncode, *printed)


@contextmanager
def _unless_stuck(git: subprocess.Popen[bytes], folder: Path, *, in_tree: bool) -> Iterator[None]:
    """If git is slow, look whether it waits on a named pipe, as it would for ever."""
    done, looking = threading.Event(), threading.Lock()
    found: list[str] = []

    def watch() -> None:
        seconds = _SLOW_SECONDS
        while not done.wait(seconds):
            from auwai.git import pipes

            with looking:
                if path := pipes.waited_on(folder, done, in_tree=in_tree):
                    found.append(path)
                    git.terminate()
            seconds *= 4

    try:
        threading.Thread(target=watch, daemon=True).start()
        yield
    except BaseException:
        git.terminate()  # not a kill, after which git would leave its lock files
        raise
    finally:
        done.set()
    with looking:
        if found:
            raise GitError(f"{found[0]} is a named pipe, which git would wait on; remove it")


def checked(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        raise GitError(complaint(done))
    return done.stdout


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    said = " ".join(done.stderr.decode(errors="replace").split())[:1000]
    return said.removeprefix("fatal: ") or f"git exited with {done.returncode}"


def run(folder: Path, *arguments: str, input: bytes = b"", **environment: str) -> bytes:
    """What git prints."""
    return checked(attempt(folder, *arguments, input=input, more_environment=environment))


def ask(folder: Path, *arguments: str, input: bytes = b"") -> bytes | None:
    """As `run`, for a command that says "no" by exiting with 1."""
    done = attempt(folder, *arguments, input=input)
    return None if done.returncode == 1 else checked(done)


def answer(folder: Path, *arguments: str) -> str:
    """As `ask`, for a line of text; "" for no."""
    return os.fsdecode(ask(folder, *arguments) or b"").strip()


def scratch_folder() -> AbstractContextManager[str]:
    from tempfile import TemporaryDirectory  # slow to import, and few commands need one

    return TemporaryDirectory(prefix="auwai-")
