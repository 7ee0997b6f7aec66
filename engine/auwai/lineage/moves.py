"""Where the code of a change was when it was reviewed, if that was in another file."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product

from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.git import commits, history
from auwai.indexer.scan import cached_rows
from auwai.ledger.db.database import among
from auwai.ledger.judge.review_queries import Past
from auwai.lineage.differences import Difference
from auwai.lineage.files import Pair
from auwai.lineage.passage import Passage
from auwai.workspace import Workspace


def since_reviewed(
    work: Workspace, merge_base: str, pairs: Sequence[Pair], differences: Sequence[Difference]
) -> Past:
    """The candidates are the files in which a text with a unit's symbol or hash was reviewed."""
    by_name: dict[str, dict[str, list[Passage]]] = {}  # and then by the file of its old text
    for each in differences:
        for name in filter(None, each.side.version[1:]):
            by_name.setdefault(name, {}).setdefault(each.old.version.path, []).append(each.new)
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
        return Past()
    own: dict[str, list[Row]] = {old.path: [] for old, _ in pairs if old}
    own |= {new.path: new.chunks for _, new in pairs if new}
    names_at = {path: f"{merge_base}:./{path}" for path in others if path not in own}
    untouched = commits.blobs(work.repo.root, [n for n in names_at.values() if "\0" not in n])
    renamed, left = {}, defaultdict(set)
    for path, names in others.items():
        content = untouched.get(names_at.get(path, ""))
        if path not in own and content is None:
            ask = partial(history.renamed_to, work.repo.root, merge_base, path)
            if now := work.cache.get(f"renamed {merge_base} {path}", ask):
                renamed[path] = now
                continue
        # While the file still has the code, the unit is a copy.
        lines = source.split_lines((content or b"")[: work.repo.config.max_file_bytes])
        here = own[path] if path in own else cached_rows(work.cache, path, lines, "source")
        present = {row.symbol or row.hash for row in here}
        for home, passages in (each for name in names for each in by_name[name].items()):
            for new in (each.version for each in passages if each.chunks and home != path):
                if (new.symbol or new.hash) not in present:
                    left[new].add(path)
    return Past(renamed, {new: sorted(paths) for new, paths in left.items()})
