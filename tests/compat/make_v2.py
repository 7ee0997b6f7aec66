"""Make `v2.tar.gz`: what users of format version 2 have on disk and on their remote.

Run it from the top folder with an `auwai` built from commit cd3f2fd, and a folder that does not
exist yet:

    python -m tests.compat.make_v2 PATH/TO/auwai /tmp/v2
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.compat.make_v1 import HERE, SOURCES, Clone

CONTRACT = "contract Till {\n    function open() public {}\n\n    function shut() public {}\n}\n"
SCAN = {"ruleId": "B101", "message": {"text": "Unchecked key."}}


def git(root, *arguments):
    who = ["-c", "user.name=Lead", "-c", "user.email=lead@example.com"]
    subprocess.run(["git", *who, *map(str, arguments)], cwd=root, check=True, capture_output=True)


def make(top):
    git(top, "init", "--bare", "--template=", "--initial-branch=main", "remote.git")
    own = Clone(top / "own")
    for name, text in (SOURCES | {"till.sol": CONTRACT}).items():
        own.write(name, text)
    git(own.root, "init", "--template=", "--initial-branch=main")
    git(own.root, "add", ".")
    git(own.root, "commit", "-m", "Start")
    git(own.root, "remote", "add", "origin", "../remote.git")
    git(own.root, "push", "origin", "main")

    os.environ["AUWAI_AUTHOR"] = "second@example.com"
    git(top, "clone", "remote.git", "mate")
    mate = Clone(top / "mate")
    mate.auwai("index")
    mate.auwai("read", "pay.py", "tax.py:1-2")
    theirs = mate.auwai("record", "pay.py:6", "Refunds nothing.")[0]["id"]
    mate.auwai("push", "--findings")
    shutil.rmtree(mate.root)

    os.environ["AUWAI_AUTHOR"] = "lead@example.com"
    own.auwai("index")
    own.auwai("pull")
    own.auwai("read", "cart.py", "modes.py:2", "notes.txt", "till.sol", "pay.py::charge")
    own.auwai("read", "--undo", "notes.txt")
    own.auwai("label", "cart.py::total", "Sums the cart")
    own.auwai("resolve", theirs, "--as", "dismissed")
    own.auwai("record", "till.sol:4", "Anyone may.", "--severity", "high", "--tag", "access")
    stale = own.auwai("record", "cart.py:47", "Shares nothing.")[0]["id"]
    where = {"artifactLocation": {"uri": "tax.py"}, "region": {"startLine": 3}}
    results = [SCAN | {"locations": [{"physicalLocation": where}]}]
    runs = [{"tool": {"driver": {"name": "scanner"}}, "results": results}]
    (top / "scan.sarif").write_text(json.dumps({"version": "2.1.0", "runs": runs}))
    own.auwai("import", top / "scan.sarif")
    (own.root / "pay.py").rename(own.root / "billing.py")
    own.edit("cart.py", "return []", "return list()")
    own.auwai("plan", "notes.txt")
    own.auwai("next", "--session", "bot")
    own.auwai("push", "--findings")
    own.auwai("export")
    own.freeze(["diff", stale])


if __name__ == "__main__":
    top = Path(sys.argv[2])
    top.mkdir()
    os.environ["AUWAI_AGENT"] = "0"
    make(top)
    with tarfile.open(HERE / "v2.tar.gz", "w:gz") as archive:
        for path in sorted(top.iterdir()):
            archive.add(path, path.name)
