"""Make `v3.tar.gz`: what users of format version 3 have on disk.

Run it from the top folder with an `auwai` built from commit 6e2ad65, and a folder that does not
exist yet:

    python -m tests.compat.make_v3 PATH/TO/auwai /tmp/v3
"""

import os
import sys
import tarfile
from pathlib import Path

from tests.compat.make_v1 import HERE, SOURCES, Clone
from tests.compat.make_v2 import git


def make(top):
    own = Clone(top / "own")
    for name, text in SOURCES.items():
        own.write(name, text)
    git(own.root, "init", "--template=", "--initial-branch=main")
    git(own.root, "add", ".")
    git(own.root, "commit", "-m", "Start")
    own.auwai("index")
    own.auwai("read", "pay.py", "tax.py:1-2", "modes.py", "cart.py")
    own.auwai("label", "cart.py::total", "Sums the cart")
    spread = own.auwai("record", "pay.py:1-6", "No receipts.", "--also", "tax.py:3")[0]["id"]
    own.auwai("comment", spread, "Seen on staging.")

    # Git never has this text, so only the ledger and texts.sqlite can show what changed in it.
    own.edit("cart.py", "return []", "return list()")
    own.auwai("read", "--base", "HEAD", "cart.py")
    own.auwai("record", "cart.py:47", "Shares nothing.")
    own.edit("cart.py", "return list()", "return tuple()")
    own.auwai("refresh")
    own.freeze(["diff", "cart.py"], ["changes", "--base", "HEAD"])


if __name__ == "__main__":
    top = Path(sys.argv[2])
    top.mkdir()
    os.environ |= {"AUWAI_AGENT": "0", "AUWAI_AUTHOR": "lead@example.com"}
    make(top)
    with tarfile.open(HERE / "v3.tar.gz", "w:gz") as archive:
        for path in sorted(top.iterdir()):
            archive.add(path, path.name)
