"""The patterns of `config.toml`, written as in `.gitignore`."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING
from unicodedata import normalize

from auwai.errors import InputError
from auwai.repo import FOLDER, Config

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    anchored = [re.sub(r"^(!?)\./", r"\1/", normalize("NFC", pattern)) for pattern in patterns]
    try:
        return GitIgnoreSpec.from_lines(anchored, backend="simple")
    except (ValueError, re.error) as error:
        raise InputError(f"{FOLDER}/config.toml: {error}; write it as in .gitignore") from error


def match(patterns: tuple[str, ...], path: str) -> bool:
    """`./src` means `/src`, and an accent matches however the disk spells it."""
    return bool(patterns) and _compiled(patterns).match_file(normalize("NFC", path))


def may_match_inside(patterns: tuple[str, ...], folder: str) -> bool:
    """For a folder whose files are not known."""
    for pattern in patterns:
        fixed = re.split(r"[*?\[]", re.sub(r"^\.?/", "", pattern))[0]
        is_on_the_way = f"{folder}/".startswith(fixed) or fixed.startswith(f"{folder}/")
        if is_on_the_way or "/" not in pattern.rstrip("/"):
            return True
    return match(patterns, f"{folder}/")


def idle(config: Config, paths: Collection[str]) -> Iterator[str]:
    """A warning for each pattern that matches none of `paths`."""
    keys = {"[index] include": config.include, "[index] exclude": config.exclude}
    keys |= {f"[scopes] {scope}": patterns for scope, patterns in config.scope_globs.items()}
    keys |= {"[plan] first": config.plan_first, "[plan] last": config.plan_last}

    def matches_any(pattern: str) -> bool:
        alone = (pattern.removeprefix("!"),)
        return any(match(alone, path) or match(alone, f"{path}/") for path in paths)

    for key, patterns in keys.items():
        for pattern in patterns:
            if not matches_any(pattern):
                literal = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern)
                advice = f"; brackets are wildcards, so write '{literal}'" * matches_any(literal)
                yield f"{FOLDER}/config.toml: {pattern} in {key} matches no file{advice}"
