"""Kill operations at random moments, and check the ledger each time.

Run it with the project's Python: .venv/bin/python scripts/kill_test.py [OPERATION...]
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.crash.kills import kill_repeatedly
from tests.crash.scenes import SCENES

KILLS_PER_LEDGER = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operations", nargs="*", default=list(SCENES), help=", ".join(SCENES))
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not __debug__:
        parser.error("the checks are assertions; run without -O")
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "AUWAI_AUTHOR": "test@example.invalid"}
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    totals: dict[str, Counter[str]] = {operation: Counter() for operation in options.operations}
    for done, operation in zip(range(0, options.kills, KILLS_PER_LEDGER), cycle(totals)):
        kills = min(KILLS_PER_LEDGER, options.kills - done)
        folder = Path(tempfile.mkdtemp(prefix="auwai-kills-"))
        try:
            totals[operation] += kill_repeatedly(folder, operation, kills, options.seed + done)
        except Exception:
            print(f"{operation} failed; its files are kept in {folder}", file=sys.stderr)
            raise
        shutil.rmtree(folder)
        print(f"{done + kills} of {options.kills} kills", file=sys.stderr)
    for operation, outcomes in totals.items():
        print(
            f"{operation:9} {outcomes.total():5} kills: {outcomes['before']} left the state "
            f"before, {outcomes['after']} the state after"
        )


if __name__ == "__main__":
    main()
