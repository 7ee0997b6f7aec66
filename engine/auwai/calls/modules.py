"""Finding the module that an import names. Each `Locate` is one way of naming them."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from auwai.calls.files import Files
from auwai.calls.values import Module, Namespace, Vague, Value


class Importer(NamedTuple):
    path: str
    files: Files
    forms: tuple[str, ...]  # the paths that a module's stem may stand for

    def file_of(self, stem: str) -> str | None:
        return next(filter(self.files.has, (f.format(stem).lstrip("/") for f in self.forms)), None)

    def is_there(self, stem: str) -> bool:
        return bool(self.file_of(stem)) or self.files.has_folder(stem)

    def beside(self, relative: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), relative))
        return "" if path == "." else path

    def roots(self, stem: str) -> list[str]:
        """The folders, each with its slash, from which this stem names a file."""
        return [
            path.removesuffix(ending)
            for ending in (form.format(stem) for form in self.forms)
            for path in self.files.by_name.get(posixpath.basename(ending), ())
            if f"/{path}".endswith(f"/{ending}")
        ]

    def nearest(self, stems: Iterable[str]) -> Module | None:
        """None if two are as near."""
        ranked = sorted((-shared_folders(self.path, f"{stem}/"), stem) for stem in set(stems))
        is_clear = len(ranked) == 1 or (ranked and ranked[0][0] < ranked[1][0])
        return Module(ranked[0][1]) if is_clear else None


Locate = Callable[[Importer, str], Value]


def shared_folders(one: str, other: str) -> int:
    return posixpath.commonprefix([one, other]).count("/")


def dotted(importer: Importer, written: str) -> Value:
    """Python's. Any folder that is no package may be on the search path."""
    name = written.lstrip(".")
    stem = name.replace(".", "/")
    if dots := len(written) - len(name):
        return Module(importer.beside("../" * (dots - 1) + stem))
    roots = [root for root in importer.roots(stem) if not importer.files.has(f"{root}__init__.py")]
    if name.partition(".")[0] in sys.stdlib_module_names:
        roots = [root for root in roots if importer.path.startswith(root)]
    elif not roots:  # a package without __init__.py, or what lies beside a script
        there = filter(importer.is_there, (stem, f"src/{stem}", importer.beside(stem)))
        return next((Module(s) for s in there if f"{s}.py" != importer.path), Vague.FOREIGN)
    found = importer.nearest(root + stem for root in roots)
    return found or (Vague.LOST if roots else Vague.FOREIGN)


def by_path(importer: Importer, written: str) -> Value:
    """JavaScript's and Solidity's. A build tool may map the start of a path to any folder."""
    stem = re.sub(r"\.(?:[cm]?[jt]sx?|sol)$", "", written)
    if written.startswith("."):
        stem = importer.beside(stem)
        return Module(stem) if importer.file_of(stem) else Vague.LOST
    if not written:  # `exports`
        return Module(importer.path.rpartition(".")[0])
    if written.startswith("node:"):
        return Vague.FOREIGN
    first, _, rest = stem.partition("/")
    ending = rest if first in ("@", "~", "#", "$lib") else stem if rest else ""
    roots = importer.roots(ending) if ending else []
    return importer.nearest(root + ending for root in roots) or Vague.LOST


def names_of(path: str) -> list[str]:
    """Words, one of which any import of this file by its path must have."""
    stem = posixpath.basename(path).partition(".")[0]
    return ["require", "import", "export"] if stem == "index" else [stem]  # as in `require("..")`


def by_namespace(importer: Importer, written: str) -> Value:
    return Namespace(written)


def _declared(files: Files, name: str, pattern: bytes) -> Iterator[tuple[str, str]]:
    """The name that each such file gives to its folder, and that folder."""
    for path in sorted(files.by_name.get(name, ())):
        if named := re.search(pattern, b"\n".join(files.lines(path)), re.MULTILINE):
            yield named[1].decode(errors="replace"), posixpath.dirname(path)


def by_folder(importer: Importer, written: str) -> Value:
    """Go's. `go.mod` says what its folder is called."""
    modules = _declared(importer.files, "go.mod", rb'^module\s+"?([^\s"]+)')
    for name, folder in sorted(modules, key=lambda each: -len(each[0])):
        if f"{written}/".startswith(f"{name}/"):
            return Namespace(f"{folder}{written.removeprefix(name)}".strip("/") + "/")
    if importer.files.has_folder(f"vendor/{written}"):
        return Namespace(f"vendor/{written}/")
    return Vague.FOREIGN if "go.mod" in importer.files.by_name else Vague.LOST


def _is_crate(files: Files, folder: str) -> bool:
    """In `tests/` or `examples/`, each file is the top of a crate."""
    beside = posixpath.join(posixpath.dirname(folder), "Cargo.toml")
    return any(map(files.has, (f"{folder}/lib.rs", f"{folder}/main.rs", beside)))


def in_crate(importer: Importer, written: str) -> Value:
    """Rust's: the first word of a path."""
    files = importer.files
    own = re.sub(r"(?:^|/)(?:mod|lib|main)\.rs$|\.rs$", "", importer.path)
    if written in ("self", "super"):
        return Module(own if written == "self" else posixpath.dirname(own))
    if written == "crate":
        folder = posixpath.dirname(importer.path)
        while folder and not _is_crate(files, folder):
            folder = posixpath.dirname(folder)
        return Module(folder)
    for stem in filter(importer.file_of, (posixpath.join(own, written), importer.beside(written))):
        if f"mod {written};".encode() in b"".join(files.lines(importer.path)):
            return Module(stem)
    for name, folder in _declared(files, "Cargo.toml", rb'^\[package\][^\[]*?^name\s*=\s*"(.+?)"'):
        if name.replace("-", "_") == written:
            return Module(posixpath.join(folder, "src"))
    return Vague.FOREIGN
