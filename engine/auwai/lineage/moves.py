"""Where the code of a change was when it was reviewed, if that was in another file."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product

from auwai import freshness
from auwai.git import history
from auwai.ledger.db.database import among
from auwai.ledger.judge.review_queries import Moves
from auwai.lineage.differences import Difference
from auwai.lineage.passage import Passage
from auwai.workspace import Workspace


def since_reviewed(work: Workspace, merge_base: str, differences: Sequence[Difference]) -> Moves:
    """The candidates are the files in which a text with a unit's symbol or hash was reviewed."""
    by_name: dict[str, dict[str, list[Passage]]] = {}  # and then by the file of its old text
    for each in differences:
        for name in filter(None, each.side.version[1:]):
            by_name.setdefault(name, {}).setdefault(each.old.version.path, []).append(each.new)
    own = {path for each in differences for path in (each.path, each.old.version.path)}
    others = defaultdict(set)
    for *paths, symbol, hash in work.db.rows(
        """WITH names AS (SELECT value FROM json_each(?))
           SELECT DISTINCT old_path, path, symbol, hash FROM reviews
           WHERE (symbol IN names OR hash IN names) AND NOT undone""",
        among(by_name),
    ):
        for path, name in product(paths, (symbol, hash)):
            if name in by_name and not by_name[name].keys() <= {path}:
                others[path].add(name)
    if not others:
        return Moves()
    freshness.ensure(work, others)
    renamed, left = {}, defaultdict(set)
    for path, names in others.items():
        if path not in own and not os.path.lexists(work.repo.root / path):
            ask = partial(history.renamed_to, work.repo.root, merge_base, path)
            if now := work.cache.get(f"renamed {merge_base} {path}", ask):
                renamed[path] = now
                continue
        # While the file still has the code, the unit is a copy.
        here = work.db.rows("SELECT symbol, hash FROM chunks WHERE path = ?", path)
        present = {symbol or hash for symbol, hash in here}
        for home, passages in (each for name in names for each in by_name[name].items()):
            for new in (each.version for each in passages if each.chunks and home != path):
                if (new.symbol or new.hash) not in present:
                    left[new].add(path)
    return Moves(renamed, {new: sorted(paths) for new, paths in left.items()})
