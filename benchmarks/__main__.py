"""Run the benchmarks, and write a table, JSON and a chart."""

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from benchmarks import (
    backfill,
    calls,
    changes,
    checking,
    daemon,
    growth,
    indexing,
    ledger,
    numbered,
    ratios,
    rereading,
    results,
    serving,
    sharing,
    team,
)
from benchmarks.timing import Figure

PARTS = (
    "10000",
    "100000",
    "1000000",
    "events",
    "indexing",
    "linux",
    "sharing",
    "team",
    "daemon",
    "rereading",
    "changes",
    "backfill",
    "growth",
    "numbered",
    "readers",
    "branch",
    "twins",
    "check",
    "calls",
    "signed",
    "serve",
)
_TIMED = PARTS.index("daemon")  # those before it give `Figure`s


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--quick", is_flag=True, help="Tiny inputs: checks the results, and times nothing of worth."
)
@click.option(
    "--linux", type=click.Path(exists=True, path_type=Path), help="Debian's linux-source tarball."
)
@click.option("--out", type=click.Path(path_type=Path), default=".benchmarks", show_default=True)
def main(parts: tuple[str, ...], quick: bool, linux: Path | None, out: Path) -> None:
    """Run all parts, or those named. Each replaces its own figures in the output folder."""
    out = (out / "quick" if quick else out).resolve()
    out.mkdir(parents=True, exist_ok=True)
    lengths = [1000] if quick else [100_000, 1_000_000]

    def timed(figures: Iterator[Figure]) -> list[dict[str, Any]]:
        return list(map(asdict, figures))

    work: dict[str, Callable[[Path], Any]] = {
        size: lambda folder, size=size: timed(
            ledger.figures(folder, 2000 if quick else int(size), quick)
        )
        for size in PARTS[: 1 if quick else 3]
    }
    work["events"] = lambda folder: timed(ledger.log_figures(folder, lengths, quick))
    work["indexing"] = lambda folder: timed(indexing.figures(folder, out, quick))
    if linux:
        work["linux"] = lambda folder: timed(indexing.linux_figures(folder, out, linux))
    work["sharing"] = lambda folder: timed(sharing.figures(folder, quick))
    work["team"] = lambda folder: timed(team.figures(folder, quick))
    work["daemon"] = lambda folder: daemon.measure(folder, quick)
    work["rereading"] = lambda folder: rereading.measure(folder, quick)
    work["changes"] = lambda folder: changes.measure(folder, quick)
    work["backfill"] = lambda folder: backfill.measure(folder, quick)
    work["growth"] = lambda folder: growth.measure(folder, quick)
    work["numbered"] = lambda folder: numbered.measure(folder, quick)
    work["readers"] = lambda folder: list(ratios.readers(folder, quick))
    work["branch"] = lambda folder: list(ratios.branch(folder, quick))
    work["twins"] = lambda folder: list(ratios.twins(folder, quick))
    work["check"] = lambda folder: list(checking.measure(folder, quick))
    work["calls"] = lambda folder: list(calls.measure(folder, out, quick))
    work["signed"] = lambda folder: list(checking.signed(folder, quick))
    work["serve"] = lambda folder: list(serving.measure(folder, linux, quick))
    if missing := set(parts) - work.keys():
        raise click.UsageError(f"{missing.pop()} is not run with --quick, and linux needs --linux")

    saved = out / "results.json"
    found = json.loads(saved.read_text()) if saved.exists() else {}
    for part in parts or work:
        with tempfile.TemporaryDirectory(prefix="auwai-bench-") as folder:
            found[part] = work[part](Path(folder).resolve())
        saved.write_text(json.dumps(found, indent=1))

    figures = [Figure(**each) for part in PARTS[:_TIMED] for each in found.get(part, [])]
    others = {part: found[part] for part in PARTS[_TIMED:] if part in found}
    table = results.tables(figures)
    (out / "results.md").write_text(table)
    (out / "chart.svg").write_text(results.chart(figures))
    click.echo(f"{table}\n{json.dumps(others, indent=1)}\nWritten to {out}")


main()
