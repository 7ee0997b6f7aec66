"""A file as git stores it and as a checkout has it. Its attributes can make the two differ."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from auwai.formats.source import MAX_SHOWN_BYTES
from auwai.git import checkout, command, commits

_POINTER = re.compile(rb"version https://git-lfs\S{,30}\noid sha256:(\w{64})\nsize (\d{1,20})\n")
_AS_ATTRIBUTES_SAY = ("-c", "core.autocrlf=false", "-c", "core.safecrlf=false")


def attributes(root: Path, names: Iterable[str]) -> dict[str, str]:
    """For each file that git converts in more than its line ends, the attribute that does it."""
    asked = ("check-attr", "-z", "--stdin", "ident", "filter", "working-tree-encoding")
    fields = os.fsdecode(command.run(root, *asked, input=os.fsencode("\0".join(names)))).split("\0")
    found = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    return {name: which for name, which, value in found if value not in ("unspecified", "unset")}


def on_disk(file: Path, most: int) -> bytes | None:
    if os.path.islink(file):
        return os.fsencode(os.readlink(file))
    return file.read_bytes() if os.path.isfile(file) and os.path.getsize(file) <= most else None


def is_from(root: Path, name: str, id: str) -> bool:
    """Whether the file is that blob, as it is or with `$Id$` filled in."""
    if (here := on_disk(root / name, MAX_SHOWN_BYTES)) is None:
        return False
    is_filled = f"$Id: {id} $".encode() in here
    return commits.blob_id(here, id) == id or (is_filled and _checked_out(root, name, id) == here)


def _checked_out(root: Path, name: str, id: str) -> bytes:
    path = f"--path={checkout.prefix(root)}{name}"
    return command.attempt(root, "cat-file", "--filters", path, id).stdout


class File(NamedTuple):
    root: Path
    name: str
    attribute: str | None
    here: bytes | None  # on disk
    most: int  # bytes

    def stored(self, id: str) -> bytes | None:
        """The blob that git would make of it."""
        if self.here is None:
            return None
        for content in (self.here, self.here.replace(b"\r\n", b"\n")):
            if commits.blob_id(content, id) == id:
                return content
        with command.scratch_folder() as folder:
            id = self._hash(self.here, "-w", GIT_OBJECT_DIRECTORY=folder)
            return command.run(self.root, "cat-file", "blob", id, GIT_OBJECT_DIRECTORY=folder)

    def shown(self, id: str, blob: bytes, *, is_here: bool) -> bytes | None:
        """A blob as a checkout has it, but with the line ends that git stores. A change can set
        attributes, so the blob stands for itself unless that text leads back to it."""
        if pointer := _POINTER.fullmatch(blob):  # Git LFS: download only to compare with a text
            if self.here and sha256(self.here).hexdigest().encode() == pointer[1]:
                return self.here
            is_text = self.here and b"\0" not in self.here and not _POINTER.fullmatch(self.here)
            if not is_text or int(pointer[2]) > self.most:
                return None
        # The file on disk may be another commit's.
        here = self._leading_back(self.here, id, blob) if is_here and self.here else None
        found = here or self._leading_back(_checked_out(self.root, self.name, id), id, blob) or blob
        return None if _POINTER.fullmatch(found) else found

    def _leading_back(self, text: bytes, id: str, blob: bytes) -> bytes | None:
        if text == blob:
            return blob
        if self.attribute == "working-tree-encoding" and not _keeps_ascii(blob, text):
            return None
        return next((f for f in (text.replace(b"\r\n", b"\n"), text) if self._hash(f) == id), None)

    def _hash(self, content: bytes, *options: str, **environment: str) -> str:
        asked = (*_AS_ATTRIBUTES_SAY, "hash-object", *options, "--stdin", f"--path={self.name}")
        return command.run(self.root, *asked, input=content, **environment).decode().strip()


def _keeps_ascii(blob: bytes, text: bytes) -> bool:
    """UTF-16 and EBCDIC do not, and nobody could read them here."""
    return b"\0" not in text and all(byte > 127 for byte in set(blob).difference(text))
