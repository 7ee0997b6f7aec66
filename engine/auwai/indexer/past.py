"""Finding the text of a chunk in git's history."""

from collections.abc import Collection
from contextlib import suppress

from auwai.errors import GitError
from auwai.formats import source
from auwai.formats.fields import now, seconds_after
from auwai.git import commits
from auwai.indexer.scan import chunk_rows, most_bytes
from auwai.repo import Repo

# The search goes this far back before the mark was made: all of a long history would take minutes.
_SECONDS_BEFORE = 90 * 24 * 3600


def texts_of(
    repo: Repo, path: str, hashes: set[str], marked_at: str | None, also: Collection[str] = ()
) -> dict[str, bytes]:
    """The texts with these hashes that the file had on this branch, or `also` in these commits."""
    since = seconds_after(max(marked_at or now(), "1971-01-01T00:00Z"), -_SECONDS_BEFORE)
    found: dict[str, bytes] = {}
    with suppress(GitError):  # without git there is no history to search
        for content in commits.versions(repo.root, path, also, since) if "\0" not in path else ():
            saved = source.split_lines(content[: most_bytes(path, repo.config)])
            lines = source.counted(path, saved)
            for row in chunk_rows(path, lines, "source"):
                if row.hash in hashes:
                    found[row.hash] = b"\n".join(lines[row.start_line - 1 : row.end_line])
            if len(found) == len(hashes):
                break
    return found
