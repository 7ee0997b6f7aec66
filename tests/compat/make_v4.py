"""Make `v4.tar.gz`: what users of format version 4 have on disk and on their remote.

Run it from the top folder with an `auwai` built from commit 3df28a4, and a folder that does not
exist yet:

    python -m tests.compat.make_v4 PATH/TO/auwai /tmp/v4
"""

import os
import shutil
import sys
import tarfile
from pathlib import Path

from tests.compat.make_v1 import HERE, SOURCES, Clone
from tests.compat.make_v2 import git

LEAD, SECOND = "lead@example.com", "second@example.com"
SHIP = "def ship(box):\n    return send(box,'air')\n\n\ndef track(box):\n    return box.place\n"


def make(top):
    git(top, "init", "--bare", "--template=", "--initial-branch=main", "remote.git")
    own = Clone(top / "own")
    for name, text in (SOURCES | {"ship.py": SHIP}).items():
        own.write(name, text)
    git(own.root, "init", "--template=", "--initial-branch=main")
    git(own.root, "add", ".")
    git(own.root, "commit", "-m", "Start")
    git(own.root, "remote", "add", "origin", "../remote.git")
    git(own.root, "push", "origin", "main")

    os.environ["AUWAI_AUTHOR"] = SECOND
    git(top, "clone", "remote.git", "mate")
    mate = Clone(top / "mate")
    mate.auwai("index")
    mate.auwai("read", "pay.py", "tax.py:1-2", "ship.py::ship")
    theirs = mate.auwai("record", "pay.py:6", "Refunds nothing.", "--severity", "high")[0]["id"]
    mate.auwai("comment", theirs, "Seen on staging.")
    mate.auwai("push", "--findings")
    shutil.rmtree(mate.root)

    os.environ["AUWAI_AUTHOR"] = LEAD
    own.auwai("index")
    own.auwai("pull")
    own.auwai("read", "cart.py", "pay.py", "modes.py:2", "notes.txt")
    own.auwai("read", "--undo", "notes.txt")
    own.auwai("label", "cart.py::total", "Sums the cart")
    own.auwai("comment", theirs, "And in production.")

    # Git never has these texts, so only a bundle can show what changed in them.
    own.write("stock.py", "def count():\n    return 1\n\n\ndef order():\n    return 2\n")
    own.auwai("read", "stock.py")
    own.auwai("record", "stock.py:6", "Always two.")
    own.edit("stock.py", "return 2", "return 3")

    own.edit("pay.py", "card.pay()", "card.bill()")  # the old text was read
    own.edit("ship.py", "box.place", "box.depot")  # and this was not
    own.edit("cart.py", "return []", "return list()")
    own.auwai("read", "--base", "main", "pay.py", "ship.py", "cart.py")
    own.auwai("read", "--base", "main", "--undo", "cart.py")
    own.edit("ship.py", "box,'air'", 'box, "air"')
    own.auwai("read", "--layout")

    own.auwai("plan", "notes.txt")
    own.auwai("next", "--session", "bot")
    own.auwai("push", "--findings")
    own.auwai("export")
    own.freeze(
        ["diff", "stock.py"],
        ["changes", "--base", "main"],
        ["status", "--base", "main"],
        ["chunks", "--by", LEAD],
        ["chunks", "--by", SECOND],
        ["status", "--readers", "2"],
    )


if __name__ == "__main__":
    top = Path(sys.argv[2])
    top.mkdir()
    os.environ["AUWAI_AGENT"] = "0"
    make(top)
    with tarfile.open(HERE / "v4.tar.gz", "w:gz") as archive:
        for path in sorted(top.iterdir()):
            archive.add(path, path.name)
