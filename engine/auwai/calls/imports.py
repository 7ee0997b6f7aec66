"""Reading imports from their text, where a query cannot take them apart.

Each reader gives aliases with their modules; the alias "*" stands for all the module's names.
"""

import re
from collections.abc import Iterator

from auwai.calls.routes import IMPORT, Route


def whole(module: str) -> Route:
    return [IMPORT + module]


def by_parts(module: str) -> Route:
    first, *rest = re.split(r"\.|::", module.removeprefix("::").removeprefix("global::"))
    return [IMPORT + first, *filter(None, rest)]


def dotted(text: str) -> Iterator[tuple[str, str]]:
    """`import a.b.C`, `import a.*`, `import a.b as c`, and C#'s `using A.B` and `using C = A.B`."""
    pattern = (
        r"(import|using)\s+(?:static\s+)?(?:(\w+)\s*=\s*)?([\w.:]*\w)(\.\*)?(?:\s+as\s+(\w+))?"
    )
    if found := re.search(pattern, text):
        keyword, before, module, star, after = found.groups()
        is_wildcard = star or (keyword == "using" and not before)
        yield "*" if is_wildcard else before or after or module.rpartition(".")[2], module


def go(text: str) -> Iterator[tuple[str, str]]:
    *alias, module = text.replace('"', " ").split() or [""]
    name = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")
    yield ("*" if alias == ["."] else alias[0]) if alias else name, module


def use_tree(text: str) -> Iterator[tuple[str, str]]:
    """Rust's `a::{self, b as c, d::*}`."""
    around: list[list[str]] = [[]]
    path: list[str] = []
    for token in [*re.findall(r"\w+|[{},*]", re.sub(r"//.*", "", text)), ","]:
        if token == "{":
            around.append(around[-1] + path)
        elif token not in ",}":
            path.append(token)
            continue
        elif path:
            alias = path[-1] if path[-2:-1] == ["as"] else None
            whole = around[-1] + (path[:-2] if alias else path)
            module = whole[:-1] if whole[-1] in ("self", "*") and len(whole) > 1 else whole
            yield alias or ("*" if whole[-1] == "*" else module[-1]), "::".join(module)
        if token == "}" and len(around) > 1:
            around.pop()
        path = []


def solidity(text: str) -> Iterator[tuple[str, str]]:
    if not (quoted := re.search(r"""["'](.+?)["']""", text)):
        return
    module, rest = quoted[1], text.replace(quoted[0], "")
    if listed := re.search(r"\{(.*)\}", rest, re.DOTALL):
        for name, alias in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", listed[1]):
            yield alias or name, f"{module}#{name}"
    else:
        yield next(iter(re.findall(r"\bas\s+(\w+)", rest)), "*"), module


def with_name(written: str) -> Route:
    return (IMPORT + written).split("#")
