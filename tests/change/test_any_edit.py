"""Random edits, with git's own diff as the judge. CHANGE_SEEDS=500 tries more."""

import os
import random
import re
from collections import Counter

import pytest

from auwai.store import Readers
from tests.change.support import module, prose
from tests.indexer.notebooks import code, markdown, notebook

SEEDS = int(os.environ.get("CHANGE_SEEDS", "3"))
ROUNDS = 8

TWINS = "if ready:\n    go()\n\n\ndef twin():\n    pass\n\n\n" * 2
CLASS = "class K:\n    size = 1\n" + "".join(f"\n    def {n}(self):\n        pass\n" for n in "mn")
FILES = {
    "a.py": f"import os\n\n\n{module('f', 'g', 'h')}\n\n{TWINS}{CLASS}",
    "lib/b.js": "".join(f"function {n}(x) {{\n  use(x, '{n}');\n}}\n\n" for n in "pqr") + "p();\n",
    "lib/c.c": "#include <a.h>\n\n"
    + "".join(f"int {n}(void)\n{{\n\treturn 0;\n}}\n" for n in "uv"),
    "notes.txt": prose(300),
    "same.txt": "yes\nno\n" * 4,
    "README.md": "# One\n\nFirst.\n\n## Two\n\nSecond.\n\n## Two\n\nSecond.\n",
    "dos.py": module("d", "e").replace("\n", "\r\n"),
    "vendor/v.py": module("v"),
    "made.py": "# @generated\n" + module("made"),
    "n.ipynb": notebook(markdown("# Title\n"), code("x = 1\nprint(x)\n", "1\n"), code("y = 2\n")),
    "data.bin": bytes(range(256)),
    "empty.py": "",
    ".auwai/config.toml": "# Settings\n",
}


def edit_lines(lines, other, rng):
    """`other` is a second file's lines, which may gain some."""
    fresh = b"n%d" % rng.getrandbits(40)
    starts = [n for n, line in enumerate(lines) if re.match(rb"def|class|fun|int|#|if", line)]
    cuts = [0, *starts, len(lines)] if rng.random() < 0.6 else range(len(lines) + 1)
    at, to = rng.choice(cuts), rng.choice(cuts)
    end = next((n for n in cuts if n > at), at)
    block, line = lines[at:end], b"".join(lines[at : at + 1])
    match rng.randrange(11):
        case 0:
            lines.insert(at, fresh + b" = 1\n")
        case 1:
            lines.insert(at, b"def %s():\n    return %s\n\n\n" % (fresh, fresh.upper()))
        case 2:
            del lines[at:end]
        case 3:
            lines[to:to] = block
        case 4 | 5:
            del lines[at:end]
            to -= len(block) * (to >= end)
            lines[to:to] = block
        case 6:
            del lines[at:end]
            other += block
        case 7:
            lines[at : at + 1] = [re.sub(rb"\w+(?=\W*$)|\w+(?=\()", fresh, line, count=1)]
        case 8:
            lines[at : at + 1] = [rng.choice([b"    " + line, line.lstrip(b" \t")])]
        case 9:
            ends = b"\r\n", b"\n", b" \n"
            lines[at : at + 1] = [line.rstrip(b"\r\n") + rng.choice(ends)]
        case 10:
            lines[-1:] = [b"".join(lines[-1:]).rstrip(b"\n")]


def edit(root, rng, among):
    file, other = (root / rng.choice(among) for _ in range(2))
    if not all(each.is_file() and not each.is_symlink() for each in (file, other)):
        return
    new = file.with_stem(f"n{rng.getrandbits(20)}")
    match rng.randrange(30):
        case 0:
            file.unlink()
        case 1 | 2:
            among.append(str(file.rename(new).relative_to(root)))
        case 3 | 4:
            new.write_bytes(file.read_bytes())
            among.append(str(new.relative_to(root)))
        case 5:
            file.chmod(file.stat().st_mode ^ 0o111)
        case 6:
            file.unlink()
            file.symlink_to(new.name)
        case 7:
            start = rng.choice([b"\xef\xbb\xbf", b"\0", b"# @generated\n"])
            file.write_bytes(start + file.read_bytes())
        case 8:
            file.write_bytes(b"")
        case _:
            lines, more = (each.read_bytes().splitlines(keepends=True) for each in (file, other))
            edit_lines(lines, more, rng)
            other.write_bytes(b"".join(more))
            file.write_bytes(b"".join(lines))


def state(root):
    """Of every file, all but its blank lines."""
    found = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            found[path] = path.readlink()
        elif path.is_file() and not {".git", ".auwai"} & set(path.parts):
            lines = path.read_bytes().splitlines(keepends=True)
            found[path] = path.stat().st_mode, [line for line in lines if line.strip()]
    return found


def assert_all_is_in_units(branch, units):
    for path, numbers in branch.git_diff().items():
        here = [unit for unit in units if path in (unit.path, unit.old_path)]
        if any(u.kind == "file" or "renamed" in (u.note or "") for u in here):
            continue  # such a unit stands for the whole file
        spans = {
            "-": [(u.old_start_line, u.old_end_line) for u in here if u.old_path == path],
            "+": [(u.start_line, u.end_line) for u in here if u.path == path],
        }
        for sign, found in spans.items():
            held = {n for first, last in found if first for n in range(first, last + 1)}
            if missed := numbers[sign] - held:
                # Of two identical copies, git may take the other for the one that came or went.
                file = branch.root / path
                text = file.read_text() if sign == "+" else branch.git("show", f"main:{path}")
                lines = ["", *text.split("\n")]
                ours, theirs = (
                    Counter(lines[n] for n in s) for s in (held - numbers[sign], missed)
                )
                assert theirs <= ours, (path, sign, here)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_edit_passes_unreviewed(branch, seed):
    rng = random.Random(seed)
    branch.start(FILES)
    for round in range(ROUNDS):
        # Each round has a reviewer of its own, or the steps of the earlier ones would count.
        reviewer = f"round {round}"
        by = {"readers": Readers(by=[reviewer])}
        among = rng.sample([name for name in FILES if name[0] != "."], 2)
        start = state(branch.root)
        for _ in range(rng.randint(1, 4)):
            edit(branch.root, rng, among)
        if rng.random() < 0.3:
            branch.git("add", "--all")
        units, reviewed = branch.units(**by), state(branch.root)
        assert units or reviewed == start
        assert not any(unit.reviewed for unit in units)
        assert_all_is_in_units(branch, units)

        ids = [unit.id for unit in units]
        branch.call("read", *ids, base="main", session=reviewer)
        assert branch.passes(**by)
        if units and round % 2:
            undone = units[round % len(units)]
            branch.call("read", undone.id, base="main", undo=True, **by)
            left = branch.units(unreviewed=True, **by)
            assert undone.id in [unit.id for unit in left]
            # An identical unit may fall with it.
            assert {(u.path, u.symbol) for u in left} == {(undone.path, undone.symbol)}
            branch.call("read", *(unit.id for unit in left), base="main", session=reviewer)
            assert branch.passes(**by)

        edit(branch.root, rng, among)
        units = branch.units(**by)
        assert_all_is_in_units(branch, units)
        only_withdraws = len(units) < len(ids)
        if state(branch.root) != reviewed and not only_withdraws:
            assert not branch.passes(**by)
        branch.git("branch", "--force", "main", branch.commit())
    branch.assert_verified()
