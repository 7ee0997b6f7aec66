"""Fuzz the parsers that we wrote, one after another.

Two thirds of a target's time go to atheris. In the rest, parts of the inputs that it found are
repeated, to see if time grows faster than size. Faults are left in .fuzz/found/TARGET/, each as an
input and a traceback. Once one is mended, move its input to tests/fuzz/inputs/TARGET/.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tests.fuzz.faults import OUTPUT, isolate, noting
from tests.fuzz.growth import check_growth, with_a_part_marked
from tests.fuzz.targets import INPUTS, TARGETS, kept, stretched


def main():
    parser = argparse.ArgumentParser("scripts/fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", choices=TARGETS, help="by default, all")
    parser.add_argument("--seconds", type=int, default=180, metavar="N", help="for each (180)")
    options = parser.parse_args()
    faults = []
    for name in [options.target] if options.target else TARGETS:
        with tempfile.TemporaryDirectory(prefix="auwai-fuzz-") as folder:
            faults += fuzz(name, options.seconds, Path(folder).resolve())
    sys.exit(bool(faults))


def fuzz(name, seconds, folder):
    corpus, found = OUTPUT / "corpus" / name, OUTPUT / "found" / name
    shutil.rmtree(found, ignore_errors=True)
    for each in (corpus, found):
        each.mkdir(parents=True, exist_ok=True)
    isolate(folder)
    runs = search(name, max(seconds * 2 // 3, 1), folder / "search", corpus, found)
    stretches = stretch(name, seconds / 3, folder / "stretch", corpus)
    faults = [file for file in sorted(found.iterdir()) if not file.suffix]
    print(f"{name}: runs {runs:,}, stretched {stretches:,}, faults {len(faults)}", flush=True)
    for file in faults:
        print(f"  {file}", flush=True)
    return faults


def search(name, seconds, folder, corpus, found):
    options = [f"-max_total_time={seconds}", "-max_len=8192", "-timeout=120"]
    options += [f"-artifact_prefix={found}/", "-print_final_stats=1"]
    command = [sys.executable, "-m", "tests.fuzz.search", name, folder, *options]
    done = subprocess.run([*command, corpus, INPUTS / name], stderr=subprocess.PIPE)
    if not (runs := re.search(rb"number_of_executed_units: (\d+)", done.stderr)):
        sys.exit(f"{done.stderr[-4000:].decode(errors='replace')}\natheris could not run {name}")
    return int(runs[1])


def stretch(name, seconds, folder, corpus):
    marked = [data for file in kept(name) if stretched(data := file.read_bytes(), 0) != data]
    files, random = [*kept(name), *corpus.iterdir()], Random()
    count, deadline = 0, time.monotonic() + seconds
    with TARGETS[name].scene(folder) as check:
        while marked or time.monotonic() < deadline:
            other = stretched(random.choice(files).read_bytes(), 0)
            data = marked.pop() if marked else with_a_part_marked(other, random)
            with noting(name, data):
                check_growth(check, data)
            count += 1
    return count


if __name__ == "__main__":
    main()
