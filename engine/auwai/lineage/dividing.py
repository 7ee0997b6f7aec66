"""All the differences of some changed files: of their chunks, and of each file as a whole."""

from collections.abc import Sequence

from auwai.lineage import differences, files, whole_files
from auwai.lineage.differences import Difference
from auwai.lineage.files import Pair
from auwai.workspace import Workspace


def divided(work: Workspace, pairs: Sequence[Pair]) -> list[Difference]:
    files.cut(work, (file for pair in pairs for file in pair))
    found = [each for pair in pairs for each in whole_files.differences(pair)]
    return differences.in_order([*found, *differences.of_chunks(pairs, work.cache)])
