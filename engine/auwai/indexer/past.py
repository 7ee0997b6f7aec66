"""Finding the text of a chunk in git's history."""

from collections.abc import Mapping
from contextlib import suppress

from auwai.errors import GitError
from auwai.formats import source
from auwai.git import commits, history
from auwai.indexer.scan import cached_rows, most_bytes
from auwai.ledger.db.cache import Cache
from auwai.repo import Repo


def texts_in(cache: Cache, repo: Repo, path: str, content: bytes) -> dict[str, bytes]:
    """The chunks of a file with this content, by hash."""
    lines = source.counted(path, source.split_lines(content[: most_bytes(path, repo.config)]))
    return {
        str(row.hash): b"\n".join(lines[row.start_line - 1 : row.end_line])
        for row in cached_rows(cache, path, lines, "source")
    }


def hashes_at(cache: Cache, repo: Repo, commit: str, path: str, symbol: str) -> tuple[str, ...]:
    """Of a definition's chunks in a commit, in order."""
    content = b"" if "\0" in path else commits.file_at(repo.root, commit, f"./{path}")
    lines = source.split_lines(content[: most_bytes(path, repo.config)])
    rows = cached_rows(cache, path, lines, "source")
    return tuple(str(row.hash) for row in rows if row.symbol == symbol)


def search(
    cache: Cache, repo: Repo, path: str, marks: Mapping[str, str | None], commit: str = "HEAD"
) -> dict[str, bytes]:
    """The texts that the file had on the way to `commit`. `marks` has the hash of each, and the
    commit that was checked out when it was marked."""
    hashes, marked = marks.keys(), set(filter(None, marks.values()))
    found: dict[str, bytes] = {}
    with suppress(GitError):  # without git there is no history to search
        for content in history.versions(repo.root, commit, path, marked):
            texts = texts_in(cache, repo, path, content)
            found |= {hash: texts[hash] for hash in hashes & texts.keys()}
            if len(found) == len(hashes):
                break
    return found
