"""`.auwai/policy.toml`: what a change needs before it may merge."""

import re
from typing import Any, NamedTuple

from auwai.errors import InputError
from auwai.formats import severities
from auwai.indexer import patterns
from auwai.ledger.judge.readers import is_address
from auwai.repo import parse_toml, require_known, setting

_MOST_BYTES = 1024 * 1024


class Terms(NamedTuple):
    """For one file. With no policy, these hold."""

    readers: int = 1
    human: bool = True
    self_review: bool = False
    block: str = "medium"
    owners: tuple[str, ...] = ()  # one of the readers must be one of them


class Rule(NamedTuple):
    paths: tuple[str, ...]
    terms: dict[str, Any]  # those that it sets


class Policy(NamedTuple):
    defaults: Terms = Terms()
    rules: tuple[Rule, ...] = ()

    def terms(self, path: str) -> Terms:
        """The last rule that matches wins, key by key."""
        found = self.defaults
        for rule in self.rules:
            if patterns.match(rule.paths, path):
                found = found._replace(**rule.terms)
        return found


class BadPolicy(ValueError):
    def __init__(self, problem: str, line: int | None) -> None:
        super().__init__(problem)
        self.line = line


def parse(content: bytes) -> Policy:
    if len(content) > _MOST_BYTES:
        raise BadPolicy("it is over 1 MiB", None)
    try:
        document = parse_toml(content)
    except ValueError as error:
        said = re.search(r"at line (\d+)", str(error))
        last = content.rstrip().count(b"\n") + 1 if "end of document" in str(error) else None
        raise BadPolicy(str(error), int(said[1]) if said else last) from None
    lines = content.decode("utf-8-sig").split("\n")
    # The parser keeps no positions, so each key is looked for below the heading of its table.
    headings = [n for n, line in enumerate(lines) if re.match(r"\s*\[\[\s*rule\s*]]", line)]
    rules = document.pop("rule", [])
    if not isinstance(rules, list) or not all(isinstance(each, dict) for each in rules):
        raise BadPolicy("each rule must start with [[rule]]", _line_of("rule", lines, 0))
    defaults = Terms(**_checked(document, Terms._fields, lines, 0))
    found = []
    for rule, start in zip(rules, headings + [0] * len(rules), strict=False):
        terms = _checked(rule, ("paths", *Terms._fields), lines, start)
        if not (paths := terms.pop("paths", None)):
            raise BadPolicy('this rule needs paths, such as paths = ["src/auth/"]', start + 1)
        found.append(Rule(paths, terms))
    return Policy(defaults, tuple(found))


def _checked(
    table: dict[str, Any], keys: tuple[str, ...], lines: list[str], start: int
) -> dict[str, Any]:
    found = {}
    for key, value in table.items():
        try:
            require_known(key, keys if start else (*keys, "rule"), "key")
            found[key] = _value(key, value)
        except ValueError as error:
            raise BadPolicy(str(error), _line_of(key, lines, start)) from None
    return found


def _value(key: str, value: Any) -> Any:
    if key == "readers":
        if type(value) is not int or not 0 <= value <= 100:
            raise ValueError("readers must be a whole number from 0 to 100, without quotes")
        return value
    if key == "block":
        require_known(word := severities.key(str(value)), _BLOCKS, "severity")
        return word
    if key in ("human", "self_review"):
        return setting(key, value, bool)
    names = tuple(name.strip() for name in setting(key, value, list))
    return tuple(map(_pattern if key == "paths" else _address, names))


# `block = "none"` reads as "block nothing", and would block everything.
_BLOCKS = tuple(word for word in severities.KNOWN if word != "none")


def _pattern(written: str) -> str:
    """One that could match nothing would switch its rule off unnoticed."""
    if not written or written.startswith("#") or re.search(r"\\[\w*]", written):
        raise ValueError(f"'{written}' matches no file; write it as in .gitignore, with / only")
    try:
        patterns.match((written,), "file")
    except InputError as error:
        raise ValueError(f"{error.__cause__}; write it as in .gitignore") from None
    return written


def _address(written: str) -> str:
    address = written.rpartition("<")[2].removesuffix(">")
    if not is_address(address) or re.search(r"[\s,;]", address):
        raise ValueError(f"'{written}' is not one address; an owner is named by git's user.email")
    return address


def _line_of(key: str, lines: list[str], start: int) -> int | None:
    named = re.compile(rf"""^([^#]*[{{,\[])?\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
    return next((n + 1 for n in range(start, len(lines)) if named.search(lines[n])), None)
