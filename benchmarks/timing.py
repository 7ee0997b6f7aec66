"""Timing whole processes."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

AUWAI = str(Path(sys.executable).with_name("auwai"))
IMPORTS = (sys.executable, "-c", "import apsw, orjson, click")

# A child starts with its parent's peak memory on record, so a tiny process launches it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
seconds = time.perf_counter() - start
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w") as file:
    print(seconds, usage.ru_utime + usage.ru_stime, peak, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: Path

    def json(self) -> Any:
        with self.output.open("rb") as file:
            return json.loads(file.readline())

    def lines(self) -> int:
        with self.output.open("rb") as file:
            return sum(1 for _ in file)


@dataclass(frozen=True)
class Figure:
    subject: str
    work: str
    tool: str
    runs: int
    median: float
    fastest: float
    slowest: float
    cores: float
    megabytes: float


def run(
    command: Sequence[object],
    folder: Path,
    *,
    with_workers: bool = False,
    input: Path = Path(os.devnull),
) -> Run:
    """`with_workers` samples the memory of the whole process tree."""
    output, usage = folder.parent / "output", folder.parent / "usage"
    launcher = [sys.executable, "-IS", "-c", _LAUNCHER, str(usage), *map(str, command)]
    together = 0
    with (
        output.open("wb") as out,
        (folder.parent / "errors").open("w+") as errors,
        input.open("rb") as given,
    ):
        process = subprocess.Popen(launcher, cwd=folder, stdin=given, stdout=out, stderr=errors)
        while with_workers and process.poll() is None:
            together = max(together, _tree_memory(process.pid))
            time.sleep(0.1)
        if process.wait():
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()}")
    seconds, cpu_seconds, peak = map(float, usage.read_text().split())
    return Run(seconds, cpu_seconds, max(peak, together) / 1e6, output)


def _tree_memory(pid: int) -> int:
    try:
        return sum(child.memory_info().rss for child in psutil.Process(pid).children(True))
    except psutil.Error:
        return 0


def measure(subject: str, work: str, tool: str, runs: int, once: Callable[[int], Run]) -> Figure:
    """`once` prepares, runs and checks; a wrong result stops the benchmark."""
    return summarise(subject, work, tool, [once(number) for number in range(runs)])


def in_turn(
    subject: str, runs: int, rivals: Mapping[tuple[str, str], Callable[[int], Run]]
) -> Iterator[Figure]:
    """`measure`, by work and tool. They take turns, so that a slow minute weighs on all alike."""
    rounds = [[once(number) for once in rivals.values()] for number in range(runs)]
    for (work, tool), done in zip(rivals, zip(*rounds, strict=True), strict=True):
        yield summarise(subject, work, tool, list(done))


def summarise(subject: str, work: str, tool: str, done: list[Run]) -> Figure:
    times = [each.seconds for each in done]
    cores = sum(each.cpu_seconds for each in done) / sum(times)
    peak = max(each.megabytes for each in done)
    median = statistics.median(times)
    figure = Figure(subject, work, tool, len(done), median, min(times), max(times), cores, peak)
    print(f"{subject}: {work}: {tool}: {median:.3f} s, {peak:.0f} MB", file=sys.stderr)
    return figure


def added(first: Run, second: Run) -> Run:
    """Two commands as one."""
    times = first.seconds + second.seconds, first.cpu_seconds + second.cpu_seconds
    return Run(*times, max(first.megabytes, second.megabytes), second.output)


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise RuntimeError(f"wrong result: {actual!r}, not {expected!r}")
