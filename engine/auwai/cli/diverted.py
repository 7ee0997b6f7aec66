"""Telling that an agent's shell sends our output elsewhere than to its model."""

import os
from contextlib import suppress
from pathlib import Path

_PASS_ALL_ON = ("cat", "tee")


def to() -> str | None:
    """/dev/null, or the program that it is piped into. A file tells nothing: some agents collect
    all output in one."""
    if os.name == "posix" and os.path.samestat(os.fstat(1), os.stat(os.devnull)):
        return os.devnull
    return _piped_from("/proc/self", set())


def _piped_from(process: str, passed: set[str]) -> str | None:
    """Only Linux shows who reads a pipe."""
    output = _open_as(process, 1)
    ids = filter(str.isdigit, os.listdir("/proc")) if output.startswith("pipe:") else ()
    for reader in (f"/proc/{id}" for id in ids):
        if reader not in passed and _open_as(reader, 0) == output:
            with suppress(OSError):
                name = Path(reader, "comm").read_text(errors="replace").strip()
                return _piped_from(reader, passed | {reader}) if name in _PASS_ALL_ON else name
    return output if output == os.devnull else None


def _open_as(process: str, descriptor: int) -> str:
    with suppress(OSError):  # it has ended, or is someone else's
        return os.readlink(f"{process}/fd/{descriptor}")
    return ""
