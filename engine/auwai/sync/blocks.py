"""Finding the lines of `chunks.jsonl` that changed, without parsing those that did not.

The ledger keeps a digest of each block; a sync hashes the file, and parses only the blocks that
it does not know. When much has changed, it streams the whole file into empty tables instead.
"""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from xxhash import xxh3_64_digest, xxh3_128, xxh3_128_digest

from auwai.formats.fields import MAX_LINE_BYTES
from auwai.ledger.db.database import Database, among

BLOCK_BYTES = 64 * 1024
# Shorter runs join their neighbour, or the manifest would crumble as edits pile up.
SHORTEST = BLOCK_BYTES // 4
_BLOCKS_IN_WINDOW = 6  # so few stay in the processor's cache while they are hashed twice
_LF = ord("\n")

Reader: TypeAlias = "io.BufferedReader[Any]"


class Block(NamedTuple):
    first_line: int
    lines: int
    content: bytes


class Fingerprint(NamedTuple):
    """What finds a block again."""

    head: bytes
    length: int
    lines: int
    digest: bytes
    chunks: int


class Difference(NamedTuple):
    new: list[Block]
    lost: list[int]  # blocks.key
    digest: str  # of the whole file


def split(file: Reader, size: int, line: int = 1) -> Iterator[Block]:
    """Cut about `size` bytes into even blocks of whole lines."""
    count = max(1, round(size / BLOCK_BYTES))
    position = part = 0
    while True:
        part += 1
        wanted = -(-size * part // count) - position if part <= count else BLOCK_BYTES
        content = file.read(max(wanted, 1))
        if not content:
            return
        if not content.endswith(b"\n"):
            content += file.readline(MAX_LINE_BYTES + 1)
        # A block is found again by its first line, which a blank one would not tell apart.
        following = file.peek(1)[:64]
        blank = len(following) - len(following.lstrip())
        content += file.read(following.rfind(b"\n", 0, blank) + 1)
        yield (block := Block(line, _count_lines(content), content))
        position += len(content)
        line += block.lines


def _count_lines(content: bytes | bytearray) -> int:
    return len(content) - len(content.replace(b"\n", b""))  # several times quicker than `count`


def compare(db: Database, file: Reader, budget: int) -> Difference | None:
    """Walk the file, skipping each block that still matches. None if over `budget` changed."""
    # Plain rows: a name for each would cost a tenth of the walk.
    manifest = db.rows("SELECT head, key, length, lines, digest FROM blocks")
    by_head = {row[0]: row for row in manifest if row[2] >= SHORTEST}
    lost = {key: length for _, key, length, _, _ in manifest}
    longest = min(max([BLOCK_BYTES, *lost.values()]), MAX_LINE_BYTES)
    window = bytearray(longest * _BLOCKS_IN_WINDOW)
    view, at, end = memoryview(window), 0, 0
    whole = xxh3_128()
    new: list[Block] = []
    run, number, spare = bytearray(), 1, budget

    def end_run() -> int:
        new.extend(split(io.BufferedReader(io.BytesIO(run)), len(run), number))
        return number + _count_lines(run)

    while spare >= 0:
        if end - at <= longest:  # so a block that reaches `end` ends the file
            left = end - at
            view[:left] = view[at:end]
            at, end = 0, left + file.readinto(view[left:])
            whole.update(view[left:end])
        if at == end:
            end_run()
            is_small = sum(lost.values()) <= budget
            return Difference(new, list(lost), whole.hexdigest()) if is_small else None
        line = view[at : window.find(b"\n", at, end) + 1 or end]
        may_start = not run or (len(run) >= SHORTEST and run.endswith(b"\n"))
        if may_start and (block := by_head.pop(xxh3_64_digest(line), None)):
            _, key, length, lines, digest = block
            stop = min(at + length, end)
            is_same = xxh3_128_digest(view[at:stop]) == digest
            if is_same and (window[stop - 1] == _LF or stop == end):
                if run:
                    number = end_run()
                    run.clear()
                at, number = stop, number + lines
                del lost[key]
                continue
        run += line
        at, spare = at + len(line), spare - len(line)
    return None


def fingerprint(block: Block, chunks: int) -> Fingerprint:
    content = block.content
    head = xxh3_64_digest(content[: content.find(b"\n") + 1])
    return Fingerprint(head, len(content), block.lines, xxh3_128_digest(content), chunks)


def remember(db: Database, blocks: list[Fingerprint], keys: Sequence[int]) -> None:
    """`keys` are those of the blocks' chunks, in order."""
    start = 0
    for block in blocks:
        own = among(keys[start : start + block.chunks])
        insert = """INSERT INTO blocks (head, length, lines, digest) VALUES (?, ?, ?, ?);
                    INSERT INTO block_chunks VALUES (last_insert_rowid(), ?)"""
        db.execute(insert, (block.head, block.length, block.lines, block.digest, own))
        start += block.chunks


def forget_all(db: Database) -> None:
    db.execute("DELETE FROM blocks; DELETE FROM block_chunks")


def forget(db: Database, blocks: list[int]) -> list[int]:
    """Drop these blocks, and return the keys of their chunks."""
    chosen, values = "IN (SELECT value FROM json_each(?))", (among(blocks),)
    query = f"SELECT j.value FROM block_chunks, json_each(chunks) j WHERE block {chosen}"
    keys = db.column(query, *values)
    db.execute(f"DELETE FROM blocks WHERE key {chosen}", values)
    db.execute(f"DELETE FROM block_chunks WHERE block {chosen}", values)
    return keys
