"""The text that a chunk had when it was marked: from the ledger, beside the logs, or from git."""

import re

from auwai.formats import source
from auwai.ledger.db.database import among
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.marks import texts
from auwai.sharing import folder, old_texts
from auwai.workspace import Workspace


def at_hand(work: Workspace, hash: str | None) -> bytes | None:
    """Without asking git, which is too slow for a listing."""
    text = texts.kept(work.db, hash)
    if text is None and hash and (place := folder.locate(work.repo)):
        text = old_texts.find(place, hash)
        if text is not None and is_own_index(work.db) and source.digest(text) != hash:
            return None
    return text


def find(work: Workspace, hash: str | None) -> bytes | None:
    return find_all(work, {hash}).get(hash) if hash else None


def find_all(work: Workspace, hashes: set[str]) -> dict[str, bytes]:
    found = {hash: text for hash in hashes if (text := at_hand(work, hash)) is not None}
    if len(found) == len(hashes) or not is_own_index(work.db):
        return found
    for path, time, commits in work.db.rows(
        """WITH wanted AS (SELECT value FROM json_each(?))
           SELECT path, min(time), group_concat(DISTINCT at) FROM (
               SELECT a.path, r.time, e.data ->> 'commit' AS at
               FROM anchors a JOIN reads r ON r.anchor = a.key
                              JOIN events e ON coalesce(e.origin, e.hash) = +r.event
               WHERE a.hash IN wanted
               UNION SELECT a.path, f.time, f.record ->> 'commit'
               FROM anchors a JOIN findings f ON f.anchor = a.key WHERE a.hash IN wanted
               UNION SELECT a.path, f.time, f.record ->> 'commit'
               FROM anchors a JOIN finding_places p ON p.anchor = a.key
                              JOIN findings f ON f.id = p.finding WHERE a.hash IN wanted)
           WHERE path <> '' GROUP BY path""",
        among(hashes - found.keys()),
    ):
        if missing := hashes - found.keys():
            found |= in_history(work, path, missing, time, str(commits))
    return found


def in_history(
    work: Workspace, path: str, hashes: set[str], marked_at: str | None, commits: str
) -> dict[str, bytes]:
    """Those that the file had on this branch, or in the `commits` that the marks name."""
    from auwai.indexer import past

    also = re.findall(r"[0-9a-f]{40,64}", commits)[:10]
    return past.texts_of(work.repo, path, hashes, marked_at, also)
