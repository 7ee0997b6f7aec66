"""`files.json`: every file that was seen, and why any was not indexed."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from auwai.formats import fields as f

NAME = "files.json"
_INDEXER, _EXPORTER = "auwai", "auwai export"

# Skip reasons for what is no source, or what the user left out.
BINARY = "binary"
SYMLINK = "symlink"
EXCLUDED = "excluded in config.toml"
LINKED_WORKTREE = "linked worktree"
IN_OUR_FOLDER = "inside .auwai"
# Skip reasons for holes: source that cannot be read.
NUL_BYTE = "NUL byte"
UTF_16 = "UTF-16"
TOO_LARGE = "too large"
UNREADABLE = "unreadable"
NAME_NOT_UTF_8 = "name not UTF-8"
BACKSLASH = "backslash in name"
ABSENT_SUBMODULE = "absent submodule"
SPARSE = "outside the sparse checkout"
HOLES = (
    NUL_BYTE,
    UTF_16,
    TOO_LARGE,
    UNREADABLE,
    NAME_NOT_UTF_8,
    BACKSLASH,
    ABSENT_SUBMODULE,
    SPARSE,
)
# The start of the skip reason of a `.git`. Nobody knows then what else is missing.
GIT_FAILED = "git failed"


class Entry(NamedTuple):
    path: str
    hash: str | None = None
    size: int | None = None
    scope: str | None = None
    language: str | None = None
    skip_reason: str | None = None


class Signature(NamedTuple):
    """Names the `chunks.jsonl` that a listing describes. That file is written second, so after
    a crash it is still `previous`."""

    chunks: str
    previous: str | None = None
    settings: str | None = None  # of our indexer; None in an export of another producer's index


def parse(root: Path, content: bytes) -> list[Entry]:
    """Take a list of entries or a map from path to entry, bare or under `files`."""
    document = orjson.loads(content.removeprefix(f.BOM))
    header = document if isinstance(document, dict) else {}
    entries = header.get("files", document)
    if isinstance(entries, dict) and all(isinstance(e, dict) for e in entries.values()):
        entries = [{**entry, "path": path} for path, entry in entries.items()]
    if not isinstance(entries, list):
        raise ValueError('expected {"files": [{"path": ...}, ...]}')
    return [_entry(root, entry) for entry in entries]


def read_signature(path: Path) -> Signature | None:
    """The signature of a listing that we wrote, however damaged its entries are."""
    try:
        with path.open("rb") as file:
            header = f.parse_object(file.read(4096).partition(b'"files"')[0] + b'"files":[]}')
        chunks, previous, settings = (f.take_name(header, key) for key in Signature._fields)
    except (FileNotFoundError, ValueError):
        return None
    ours = header.get("producer") in (_INDEXER, _EXPORTER)
    return Signature(chunks, previous or None, settings or None) if ours else None


def _entry(root: Path, fields: Any) -> Entry:
    if isinstance(fields, str):
        fields = {"path": fields}
    path = isinstance(fields, dict) and f.take_path(fields, partial(f.file_path, root))
    if not path:
        raise ValueError("each file must be an object with a path")
    return Entry(
        path,
        f.take_name(fields, "hash") or None,
        f.take_count(fields, "size"),
        f.take_name(fields, "scope") or None,
        f.take_name(fields, "language") or None,
        f.take_text(fields, "skip_reason") or None,
    )


def format_entry(entry: Entry) -> bytes:
    return orjson.dumps({key: value for key, value in entry._asdict().items() if value})


def format_listing(signature: Signature, entries: list[bytes]) -> bytes:
    """`entries` come from `format_entry`."""
    header = {"producer": _INDEXER if signature.settings else _EXPORTER, **signature._asdict()}
    listed = orjson.Fragment(b"[\n" + b",\n".join(entries) + b"\n]")
    return orjson.dumps(header | {"files": listed}, option=orjson.OPT_APPEND_NEWLINE)
