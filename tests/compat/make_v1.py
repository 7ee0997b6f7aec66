"""Make `v1.tar.gz`: what users of format version 1 have on disk, and what it answered.

Run it with an `auwai` built from commit e152244, and a folder that does not exist yet:

    python tests/compat/make_v1.py PATH/TO/auwai /tmp/v1
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
QUESTIONS = (["status"], ["chunks"], ["findings", "--all"], ["map"], ["events"])
STEPS = "".join(f"    total += weigh(cart, {number})\n" for number in range(40))
CART = (
    f"def total(cart):\n    total = 0\n{STEPS}    return total\n\n\ndef empty():\n    return []\n"
)
TWIN = "if MODE == '{}':\n    def allowed(user):\n        return True\n\n"
GUARD = "#[admin]\n\nfn purge() {\n    clear()\n}\n\n#[open]\n\nfn list() {\n    all()\n}\n"
SOURCES = {
    "cart.py": CART,
    "pay.py": "def charge(card):\n    return card.pay()\n\n\ndef refund(card):\n    return 0\n",
    "tax.py": "def rate(place):\n    known = RATES\n    return known[place]\n",
    "modes.py": TWIN.format("demo") + TWIN.format("live"),
    "guard.rs": GUARD,
    "notes.txt": "Ship on Fridays.\n",
    "logo.png": "\0PNG",
}
PRACTICE = {"action": "practice", "skill_type": "coach.writing", "response": "Ayer fui."}


class Clone:
    def __init__(self, root):
        self.root = root
        (root / ".auwai").mkdir(parents=True)

    def auwai(self, *arguments, input=None, code=0):
        command = [sys.argv[1], *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=self.root, input=input, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        self.printed = done.stdout
        return [json.loads(line) for line in done.stdout.splitlines()]

    def write(self, name, text, mode="w"):
        with (self.root / name).open(mode) as file:
            file.write(text)

    def edit(self, name, old, new):
        self.write(name, (self.root / name).read_text().replace(old, new, 1))

    def freeze(self, *more):
        answers = {" ".join(question): self.auwai(*question) for question in (*more, *QUESTIONS)}
        self.root.with_suffix(".events.jsonl").write_text(self.printed)
        self.root.with_suffix(".answers.json").write_text(json.dumps(answers, indent=1))


def indexed(root):
    clone = Clone(root)
    for name, text in SOURCES.items():
        clone.write(name, text)
    clone.auwai("index")
    return clone


def own(folder):
    mate = indexed(folder / "mate")
    mate.auwai("read", "pay.py::refund", "--session", "mate")
    mate.auwai("record", "pay.py:6", "Refunds nothing.", "--session", "mate")

    shop = indexed(folder / "own")
    shop.auwai("read", "cart.py", "modes.py:2", "guard.rs:1-5", "--session", "ann", "--turn", 3)
    shop.auwai("read", "notes.txt", "tax.py:1-2")
    shop.auwai("read", "--undo", "notes.txt")
    shop.auwai("label", "cart.py::total", "Sums the cart")
    shop.auwai("merge", mate.root)
    shutil.rmtree(mate.root)
    seen = {"filePath": "pay.py", "content": SOURCES["pay.py"][:40], "startLine": 1}
    call = {"tool_name": "Read", "tool_response": {"type": "text", "file": seen}}
    shop.auwai("hook", input=json.dumps(call | {"session_id": "agent", "tool_use_id": "1"}))
    marks = {"auditedFiles": [{"path": "modes.py", "author": "ann"}]}
    (folder / "ann.weaudit").write_text(json.dumps(marks))
    shop.auwai("import", folder / "ann.weaudit")

    shop.auwai("record", "guard.rs:4", "Clears all.", "--severity", "high", "--tag", "data")
    fixed = shop.auwai("record", "tax.py:3", "Unknown places raise.", "--purpose", "tax")[0]["id"]
    stale = shop.auwai("record", "cart.py:47", "Shares nothing.")[0]["id"]
    shop.auwai("resolve", fixed, "--as", "fixed")
    kept = (shop.root / ".auwai/findings.jsonl").read_text()
    by_hand = '{"id":"hand","path":"pay.py","line":2,"title":"No receipt."}\n'
    for lines in (by_hand + '{"id":"gone","path":"notes.txt","text":"Risky."}\n', "", by_hand):
        shop.write(".auwai/findings.jsonl", kept + lines)
        shop.auwai("sync")
    for old, new in (("card.pay()", "card.bill()"), ("card.bill()", "card.pay()")):
        shop.edit("pay.py", old, new)
        shop.auwai("refresh")
    (shop.root / "pay.py").rename(shop.root / "billing.py")
    shop.edit("cart.py", "cart, 7", "cart, 70")
    shop.edit("cart.py", "return []", "return list()")

    shop.auwai("plan", "cart.py", "--diffs", "--budget", 150)
    shop.auwai("next", "--session", "bob")
    shop.auwai("release", "--session", "bob")
    shop.auwai("done", shop.auwai("next", "--session", "bob")[0]["segment"], "--session", "bob")
    shop.auwai("read", "--undo", "cart.py::empty")
    shop.auwai("plan", "cart.py")
    shop.auwai("read", "cart.py")
    shop.auwai("next", "--session", "bob")
    shop.auwai("read", "--undo", "cart.py::empty")
    shop.auwai("plan", "notes.txt")
    shop.auwai("done", shop.auwai("next")[0]["segment"])
    shop.auwai("read", "--undo", "notes.txt")
    shop.auwai("next", "--session", "bob")
    shop.auwai("rebuild")
    shop.auwai("export")
    shop.freeze(["diff", stale])


def foreign(folder):
    clone = Clone(folder / "foreign")
    rows = [
        {"id": "a", "path": "a.py", "hash": "1", "tokens": 5, "read_count": 2, "label": "Given"},
        {"id": "b", "path": "b.py", "hash": "2", "tokens": 7, "start_line": 1, "end_line": 9},
    ]
    clone.write(".auwai/chunks.jsonl", "{oops\n")
    clone.auwai("sync", code=1)
    clone.write(".auwai/chunks.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    clone.write(".auwai/files.json", '[{"path": "x.bin", "skip_reason": "binary"}]')
    clone.auwai("record", "b.py:4", "Off by one.")
    clone.freeze()


def pack(folder):
    os.environ["AOUO_HOME"] = str(folder / "aouo")
    shutil.copytree(HERE.parents[1] / "docs/examples/packs/coach", folder / "coach")
    home = Clone(folder / "scratch")
    home.auwai("pack", "link", folder / "coach")
    home.auwai("persist", "coach", json.dumps(PRACTICE))
    recent = home.auwai("persist", "coach", '{"action": "recent_practice"}')
    (folder / "pack.answers.json").write_text(json.dumps(recent))
    shutil.rmtree(home.root)
    link = folder / "aouo/packs/coach"
    link.unlink()
    (folder / "coach").rename(link)


if __name__ == "__main__":
    top = Path(sys.argv[2])
    top.mkdir()
    for make in (own, foreign, pack):
        make(top)
    with tarfile.open(HERE / "v1.tar.gz", "w:gz") as archive:
        for path in sorted(top.iterdir()):
            archive.add(path, path.name)
