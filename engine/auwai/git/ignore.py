"""`.gitignore` files, for where git cannot be asked. pathspec is imported only if there are any."""

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class _Rule:
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool
    any_depth: bool


# The .gitignore files that apply in a folder, innermost first, each with its own folder.
IgnoreRules = tuple[tuple[str, list[_Rule]], ...]


def read_gitignore(path: Path) -> list[_Rule]:
    """The last rule first. As in git, a malformed pattern or an unreadable file ignores nothing."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    rules = []
    with suppress(OSError):
        for line in os.fsdecode(path.read_bytes().removeprefix(BOM_UTF8)).split("\n"):
            glob = re.sub(r"(?<![\\ ]) +$", "", line.removesuffix("\r"))
            bare = glob.removesuffix("/")
            with suppress(ValueError, re.error):
                pattern = GitIgnoreSpecPattern(bare)
                if pattern.regex and pattern.include is not None:
                    rule = _Rule(pattern.regex, pattern.include, bare != glob, bare.endswith("**"))
                    rules.append(rule)
    return rules[::-1]


def is_ignored(path: str, is_folder: bool, rules: IgnoreRules) -> bool:
    """Whether an entry of a folder that is not itself ignored is ignored."""
    for folder, own in rules:
        for rule in own:
            match = rule.regex.search(path[len(folder) :])
            # pathspec also matches what lies inside a match; git judges each entry by itself.
            itself = match and (rule.any_depth or not match[0].endswith("/"))
            if itself and (is_folder or not rule.folders_only):
                return rule.ignores
    return False
