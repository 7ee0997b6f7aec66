"""Which of the working tree's files to index."""

import re
from collections.abc import Collection

from auwai.formats import files
from auwai.git.snapshot import Names, way_to
from auwai.git.working_tree import WorkingTree
from auwai.indexer import patterns
from auwai.repo import FOLDER, Config, Repo

_LEDGER_SIBLING = r"(?:-wal|-shm|-journal|[.-](?:[^/]*[.-])?(?:bak|backup)\b[^/]*)?"


def discover(repo: Repo, tree: WorkingTree, only: Collection[str] | None = None) -> Names:
    """The files that git sees, but for our own. Those not to index have the reason."""
    names = tree.names(only)
    for name in [name for name in names if FOLDER in name and FOLDER in name.split("/")]:
        from auwai.indexer.scopes import is_code

        if is_code(name):
            names[name] = files.IN_OUR_FOLDER
        else:
            del names[name]
    if repo.database.is_relative_to(repo.root):
        ledger = repo.database.relative_to(repo.root).as_posix()
        for name in [name for name in names if name.startswith(ledger)]:
            if re.fullmatch(_LEDGER_SIBLING, name.removeprefix(ledger)):
                del names[name]
    if repo.config.include or repo.config.exclude:
        excluded = [name for name, why in names.items() if is_excluded(repo.config, name, why)]
        names.update(dict.fromkeys(excluded, files.EXCLUDED))
    return names


def is_excluded(config: Config, name: str, why: str | None) -> bool:
    if name == ".git":
        return False
    if why == files.ABSENT_SUBMODULE or name.endswith("/.git"):
        folder = name.removesuffix("/.git")
        included = not config.include or patterns.may_match_inside(config.include, folder)
        return not included or patterns.match(config.exclude, f"{folder}/")
    included = not config.include or patterns.match(config.include, name)
    return not included or patterns.match(config.exclude, name)


def ignored_folders(repo: Repo) -> set[str]:
    """Folders in which no change can alter the chunks."""
    tree, exclude = WorkingTree(repo.root), repo.config.exclude
    folders = {FOLDER, *tree.ignored_folders()}
    if exclude and not any(pattern.startswith("!") for pattern in exclude):
        for parent in {name.rpartition("/")[0] for name in tree.names()}:
            excluded = [each for each in way_to(parent) if patterns.match(exclude, f"{each}/")]
            folders.update(excluded[:1])
    return folders
