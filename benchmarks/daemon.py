"""A real daemon: how soon a change is visible, what idling costs, and whether anything grows."""

import os
import shutil
import statistics
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
import orjson
import psutil

from auwai import store
from auwai.watch import daemon
from benchmarks.synthetic import as_line, write_index

READER_TURN = 100  # the reader pins one state for this many syncs, then stays away as long


def measure(folder: Path, quick: bool) -> dict[str, float]:
    with _watched(folder / "large", 500 if quick else 100_000) as (root, process):
        latencies = sorted(_latencies(root, 5 if quick else 100))
        figures = {
            "latency_median_ms": statistics.median(latencies) * 1000,
            "latency_p95_ms": latencies[round(0.95 * (len(latencies) - 1))] * 1000,
            "idle_cpu_percent": _idle_cpu(process, 0.3 if quick else 10),
        }
    with _watched(folder / "small", 200) as (root, process):
        return figures | _endurance(root, process, 20 if quick else 10_000)


@contextmanager
def _watched(root: Path, chunks: int) -> Iterator[tuple[Path, psutil.Process]]:
    root = root.resolve()
    write_index(root / ".auwai" / "chunks.jsonl", chunks)
    health, _ = daemon.start(root, ["daemon", "run", str(root)], warnings.warn)
    try:
        yield root, psutil.Process(health.pid)
        health = daemon.status(root)
        if not health.watching or health.last_error or health.mode != "notifications":
            raise RuntimeError(f"the daemon is not well: {health}")
    finally:
        daemon.stop(root)
    with closing(_connect(root)) as db:
        count = db.execute("SELECT count(*) FROM chunks").get
    if count != chunks or not store.verify(root).ok:
        raise RuntimeError(f"the ledger in {root} is wrong")
    shutil.rmtree(root)


def _connect(root: Path) -> apsw.Connection:
    db = apsw.Connection(str(root / ".auwai" / "auwai.sqlite"), flags=apsw.SQLITE_OPEN_READWRITE)
    db.set_busy_timeout(30_000)
    return db


def _change(root: Path, lines: list[bytes], number: int) -> str:
    """Give one chunk new code, as a producer would: write a new index, and rename it."""
    at = number * 7919 % len(lines)
    id = f"{number:016x}"
    lines[at] = as_line(orjson.loads(lines[at]) | {"id": id, "hash": id})
    draft = root / ".auwai" / "draft"
    with draft.open("wb") as file:
        file.writelines(lines)
    os.replace(draft, draft.with_name("chunks.jsonl"))
    return id


def _await_chunk(db: apsw.Connection, id: str) -> None:
    deadline = time.monotonic() + 30
    while not db.execute("SELECT count(*) FROM chunks WHERE id = ?", (id,)).get:
        if time.monotonic() > deadline:
            raise RuntimeError(f"the daemon never synced chunk {id}")
        time.sleep(0.001)


def _lines(root: Path) -> list[bytes]:
    return (root / ".auwai" / "chunks.jsonl").read_bytes().splitlines(keepends=True)


def _latencies(root: Path, changes: int) -> Iterator[float]:
    """From the end of the write until another connection sees the commit."""
    lines = _lines(root)
    with closing(_connect(root)) as db:
        for number in range(changes):
            id = _change(root, lines, number)
            written = time.perf_counter()
            _await_chunk(db, id)
            yield time.perf_counter() - written


def _idle_cpu(process: psutil.Process, seconds: float) -> float:
    time.sleep(seconds / 5)  # the polls just after a change still have stamps to note
    before, started = sum(process.cpu_times()[:4]), time.monotonic()
    time.sleep(seconds)
    return 100 * (sum(process.cpu_times()[:4]) - before) / (time.monotonic() - started)


def _endurance(root: Path, process: psutil.Process, syncs: int) -> dict[str, float]:
    """Each figure is the peak over the first or the last tenth of the syncs."""
    lines, wal = _lines(root), root / ".auwai" / "auwai.sqlite-wal"
    turn = min(READER_TURN, syncs // 10)
    handles = process.num_fds if psutil.POSIX else process.num_handles
    samples = []
    with closing(_connect(root)) as db, closing(_connect(root)) as reader:
        logged = "SELECT count(*) FROM events WHERE kind = 'sync'"
        before = db.execute(logged).get
        for number in range(syncs):
            if number % turn == 0:
                reader.execute("COMMIT" if reader.in_transaction else f"BEGIN; {logged}").fetchall()
            _await_chunk(db, _change(root, lines, number))
            samples.append((process.memory_info().rss / 1e6, handles(), wal.stat().st_size / 1e6))
        if db.execute(logged).get != before + syncs:
            raise RuntimeError("the daemon did not log exactly one sync for each change")
    figures: dict[str, float] = {"syncs": syncs}
    for when, part in (("start", samples[: syncs // 10]), ("end", samples[-(syncs // 10) :])):
        peaks = map(max, zip(*part, strict=True))
        names = (f"memory_{when}_mb", f"descriptors_{when}", f"wal_{when}_mb")
        figures |= zip(names, peaks, strict=True)
    return figures
