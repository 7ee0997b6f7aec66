"""The text that a chunk had when it was marked: from the ledger, beside the logs, or from git."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from auwai.errors import GitError
from auwai.formats import source
from auwai.ledger.db.database import among
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.marks import texts
from auwai.sharing import folder, old_texts
from auwai.workspace import Workspace

_COMMIT = re.compile("[0-9a-f]{40,64}")
# An event may be long, so each one's commit is taken out once.
_MARKS = """WITH wanted AS (SELECT value FROM json_each(?)),
    made AS MATERIALIZED (
        SELECT coalesce(origin, hash) AS event, data ->> 'commit' AS at FROM events
        WHERE coalesce(origin, hash) IN (
            SELECT +r.event FROM anchors a JOIN reads r ON r.anchor = a.key WHERE a.hash IN wanted))
    SELECT * FROM (
        SELECT a.path, a.hash, r.time, e.at
        FROM anchors a JOIN reads r ON r.anchor = a.key JOIN made e USING (event)
        WHERE a.hash IN wanted
        UNION SELECT a.path, a.hash, f.time, f.record ->> 'commit'
        FROM anchors a JOIN findings f ON f.anchor = a.key WHERE a.hash IN wanted
        UNION SELECT a.path, a.hash, f.time, f.record ->> 'commit'
        FROM anchors a JOIN finding_places p ON p.anchor = a.key
                       JOIN findings f ON f.id = p.finding WHERE a.hash IN wanted
        UNION SELECT path, hash, time, git_commit FROM reviews WHERE hash IN wanted)
    WHERE path <> '' AND NOT instr(path, char(0)) ORDER BY path, time DESC"""


class _Mark(NamedTuple):
    path: str
    hash: str
    time: str | None
    commit: str | None


def at_hand(work: Workspace, hash: str | None) -> bytes | None:
    """Without asking git."""
    text = texts.kept(work.db, hash)
    if text is None and hash and (place := folder.locate(work.repo)):
        text = old_texts.find(place, hash)
        if text is not None and is_own_index(work.db) and source.digest(text) != hash:
            return None
    return text


def find(work: Workspace, hash: str | None) -> bytes | None:
    return find_all(work, {hash}).get(hash) if hash else None


def find_all(work: Workspace, hashes: Iterable[str], *, search: bool = True) -> dict[str, bytes]:
    """Failing those at hand, from the commits that the marks name. To `search` this branch's
    history for the rest runs git for each file, which is too slow for a listing."""
    missing = set(hashes) - {""}
    found = {hash: text for hash in missing if (text := at_hand(work, hash)) is not None}
    if not (missing := missing - found.keys()) or not is_own_index(work.db):
        return found
    from auwai.git import commits
    from auwai.indexer import past

    marks = list(map(_Mark._make, work.db.rows(_MARKS, among(missing))))
    paths = {f"{m.commit}:./{m.path}": m.path for m in marks if _COMMIT.fullmatch(str(m.commit))}
    with suppress(GitError):
        for name, content in commits.blobs(work.repo.root, paths).items():
            in_file = past.texts_in(work.cache, work.repo, paths[name], content)
            found |= {hash: in_file[hash] for hash in missing & in_file.keys()}
    for path, same_file in groupby(marks if search else (), lambda mark: mark.path):
        if lacking := {m.hash: str(m.commit) for m in same_file if m.hash not in found}:
            found |= past.search(work.cache, work.repo, path, lacking)
    return found
