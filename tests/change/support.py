"""A branch to review, and code to put on it."""

import os
import re
import subprocess

from tests.support import Project


def function(name, value=1):
    """Six lines, of which another function shares little."""
    return (
        f"def {name}({name}_in):\n"
        f"    {name}_a = load_{name}({name}_in)\n"
        f"    {name}_b = {name}_a + {value}\n"
        f"    check_{name}({name}_b)\n"
        f"    save_{name}({name}_a, {name}_b)\n"
        f"    return {name}_b\n"
    )


def module(*names, **values):
    """Its functions start on lines 1, 9, 17 and so on."""
    return "\n\n".join(function(name, values.get(name, 1)) for name in names)


def prose(count):
    return "".join(f"Line {n} of the notes, which says little more.\n" for n in range(1, count + 1))


class Branch(Project):
    """Its change is the one since `main`."""

    def start(self, files):
        """Commit these to `main`, and leave it."""
        self.put(files)
        self.commit("base")
        self.git("checkout", "-b", "topic")
        return self

    def put(self, files):
        for name, content in files.items():
            if content is None:
                (self.root / name).unlink()
            else:
                self.write(name, content)

    def replace(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def rebase_over(self, name, old, new):
        """Someone else makes this edit on `main`."""
        self.commit()
        self.git("checkout", "main")
        self.replace(name, old, new)
        self.commit("upstream")
        self.git("rebase", "main", "topic")

    def units(self, path=None, **options):
        return self.call("changes", "main", path, **options)

    def left(self, **options):
        return [(u.kind, u.path, u.symbol) for u in self.units(unreviewed=True, **options)]

    def lines_left(self, **options):
        """The added and removed lines that a reviewer is handed."""
        units = self.units(unreviewed=True, patch=True, **options)
        return [line for unit in units for line in unit.text.split("\n") if line[:1] in ("+", "-")]

    def passes(self, **options):
        status = self.call("status", base="main", **options)
        return status.percent == 100 and not status.doubts

    def review(self, *targets, **options):
        """By default all that is left, by its ids."""
        targets = targets or [unit.id for unit in self.units(unreviewed=True)]
        return self.call("read", *targets, base="main", **options)

    def read_all(self):
        self.call("index")
        self.call("read", ".")

    def read_symbols(self):
        return {each.symbol for each in self.call("chunks") if each.read}

    def git_diff(self):
        """What committing everything would change: for each path, the numbers of the lines that
        it would lose and gain. Blank ones are left out."""
        index = self.root.parent / "index"
        index.write_bytes((self.root / ".git/index").read_bytes())
        os.utime(index, (1, 1))  # so that git trusts no file to be unchanged

        def git(*arguments):
            environment = os.environ | {"GIT_INDEX_FILE": str(index)}
            command = ["git", "-C", self.root, *arguments]
            return subprocess.run(command, env=environment, check=True, capture_output=True).stdout

        git("add", "--all")
        patch = git("diff", "--cached", "--no-renames", "-U0", "main").decode(errors="replace")
        found = {}
        for line in patch.split("\n"):
            if header := re.match(r"diff --git a/(.*) b/", line):
                numbers, at = found.setdefault(header[1], {"-": set(), "+": set()}), {}
            elif hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                at = {"-": int(hunk[1]), "+": int(hunk[2])}
            elif found and (sign := line[:1]) in at:
                numbers[sign].update([at[sign]] if line[1:].strip() else [])
                at[sign] += 1
        return found
