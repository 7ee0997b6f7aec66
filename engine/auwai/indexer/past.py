"""Finding the text of a chunk in git's history."""

from contextlib import suppress

from auwai.errors import GitError
from auwai.formats import source
from auwai.formats.fields import now, seconds_after
from auwai.git import commits
from auwai.indexer.scan import cached_rows, most_bytes
from auwai.ledger.db.cache import Cache
from auwai.repo import Repo

# The search goes this far back before the mark was made: all of a long history would take minutes.
_SECONDS_BEFORE = 90 * 24 * 3600


def texts_in(cache: Cache, repo: Repo, path: str, content: bytes) -> dict[str, bytes]:
    """The chunks of a file with this content, by hash."""
    lines = source.counted(path, source.split_lines(content[: most_bytes(path, repo.config)]))
    return {
        str(row.hash): b"\n".join(lines[row.start_line - 1 : row.end_line])
        for row in cached_rows(cache, path, lines, "source")
    }


def search(
    cache: Cache, repo: Repo, path: str, hashes: set[str], marked_at: str | None
) -> dict[str, bytes]:
    """The texts with these hashes that the file had on this branch."""
    since = seconds_after(max(marked_at or now(), "1971-01-01T00:00Z"), -_SECONDS_BEFORE)
    found: dict[str, bytes] = {}
    with suppress(GitError):  # without git there is no history to search
        for content in commits.versions(repo.root, path, since) if "\0" not in path else ():
            texts = texts_in(cache, repo, path, content)
            found |= {hash: texts[hash] for hash in hashes & texts.keys()}
            if len(found) == len(hashes):
                break
    return found
