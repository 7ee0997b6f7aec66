"""From a file's syntax tree to its facts. `queries/README.md` says what each capture means."""

import re
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path

from tree_sitter import Node, Query, QueryCursor

from auwai.calls import routes
from auwai.calls.definitions import FUNCTIONS, Outline, joined
from auwai.calls.facts import Facts, Site
from auwai.calls.languages import LANGUAGES
from auwai.calls.routes import CALL, NOTHING, SELF, SUPER, UNKNOWN, Route
from auwai.indexer.languages import SYNTAXES
from auwai.indexer.parsing import grammar_of, parse

Match = dict[str, list[Node]]

_LONGEST_ROUTE = 40
_MOST_BINDINGS = 12  # a name with more may hold anything
_START = attrgetter("start")
_WIDEST = 2000  # counting the columns of a minified file would take time by the square of its size
_IN_TOKENS = re.compile(
    rb""" "(?:[^"\\]|\\.)*+" | //.* | (?P<definition>fn\s+|\$|\#\#\s*)? (?P<of_other>\.|->|::)?
          (?P<path>(?:\w++(?:::|\.|->))*+) (?: (?P<name>[A-Za-z_]\w*+) (?P<macro>!)? \( | \w++ )""",
    re.VERBOSE,
)
_BINDING = ("variable", "parameter", "field", "export", "default")


@dataclass
class _Binding:
    start: int  # from this byte on it holds
    route: Route
    is_declared: bool = False  # by a type, which outranks what is assigned
    outside: Route | None = None  # once it is worked out: the route, from a name that is not local


@dataclass
class _Scope:
    start: int
    end: int
    symbol: str
    outer: "_Scope | None"
    bindings: dict[str, list[_Binding]] = field(default_factory=lambda: defaultdict(list))

    @property
    def is_nested(self) -> bool:
        """Whether it is a part of a definition, and not one itself."""
        return self.outer is not None and self.outer.symbol == self.symbol


@cache
def _query(dialect: str) -> Query:
    folder = Path(__file__).with_name("queries")
    parts = ((folder / f"{name}.scm").read_text() for name in LANGUAGES[dialect].queries.split())
    return Query(grammar_of(SYNTAXES[dialect].grammar), "\n".join(parts))


def extract(
    dialect: str, lines: list[bytes], outline: Outline, only: Set[str] | None = None
) -> Facts | None:
    """None if the file costs too much to parse. With `only`, it may leave out the calls that are
    not written as just one of those names."""
    source = SYNTAXES[dialect].mask(b"\n".join(lines))
    if not (tree := parse(SYNTAXES[dialect].grammar, source)):
        return None
    matches = [match for _, match in QueryCursor(_query(dialect)).matches(tree.root_node)]
    if only is not None:
        matches = [match for match in matches if _is_wanted(match, source, only)]
    return _File(dialect, source, outline, matches).facts()


def _is_wanted(match: Match, source: bytes, only: Set[str]) -> bool:
    named = match.get("invoke") or match.get("passed") or match.get("parameter")
    return not named or routes.text_of(named[0], source) in only


class _File:
    def __init__(self, dialect: str, source: bytes, outline: Outline, matches: list[Match]) -> None:
        self._language, self._source, self._outline = LANGUAGES[dialect], source, outline
        language = self._language
        self._reader = routes.Reader(source, language.roles, language.words, language.loaders)
        self._matches: dict[str, list[Match]] = defaultdict(list)
        for match in matches:
            for capture in match:
                self._matches[capture].append(match)
        self._scopes: list[_Scope] = []
        self._starts: list[int] = []
        self._names: dict[str, list[_Binding]] = defaultdict(list)
        self._wildcards: list[Route] = []

    def _nodes(self, capture: str) -> list[Node]:
        return [node for match in self._matches[capture] for node in match[capture]]

    def _text(self, node: Node) -> str:
        return routes.text_of(node, self._source)

    def _symbol(self, node: Node) -> str:
        return self._outline.at(node.start_point[0] + 1).symbol

    def facts(self) -> Facts:
        self._find_scopes()
        self._find_bindings()
        names = {symbol: self._held(bindings) for symbol, bindings in self._names.items()}
        returns, bases = defaultdict(list), defaultdict(list)
        for node in self._nodes("returns"):
            scope, route = self._scope_at(node.start_byte), self._reader.of_type(node)
            if scope and not scope.is_nested and route:
                returns[self._symbol(node)].append(route)
        for node in sorted(self._nodes("base"), key=lambda node: node.start_byte):
            if self._outline.at(node.start_point[0] + 1).kind not in FUNCTIONS:
                route = self._outside(self._reader.route(node), node.start_byte)
                bases[self._symbol(node)].append(route)
        package = next(map(self._text, self._nodes("package")), "")
        return Facts(self._sites(), names, returns, bases, self._wildcards, package)

    # Scopes and what they bind

    def _find_scopes(self) -> None:
        objects, scopes = set(self._nodes("object")), set(self._nodes("scope"))
        for node in sorted(scopes | objects, key=lambda node: (node.start_byte, -node.end_byte)):
            outer = self._scope_at(node.start_byte)
            scope = _Scope(node.start_byte, node.end_byte, self._symbol(node), outer)
            if node in objects and scope.is_nested:
                scope.bindings[SELF] = scope.bindings[SUPER] = [_Binding(0, [UNKNOWN])]
            elif node not in scopes:
                continue  # what a class binds is its members
            self._scopes.append(scope)
            self._starts.append(scope.start)

    def _scope_at(self, byte: int) -> _Scope | None:
        index = bisect_right(self._starts, byte)
        scope = self._scopes[index - 1] if index else None
        while scope and scope.end <= byte:
            scope = scope.outer
        return scope

    def _find_bindings(self) -> None:
        for capture in _BINDING:
            fitting = defaultdict(list)  # several patterns may fit one name
            for match in self._matches[capture]:
                for node in match[capture]:
                    fitting[node].append(self._binding(node, match))
            for node, bindings in fitting.items():
                best = max(bindings, key=lambda b: (b.is_declared, b.route != [UNKNOWN], b.start))
                self._bind(capture, node, self._name(capture, node), best)
        for node in self._nodes("function"):
            if name := node.child_by_field_name("name"):
                self._bind("parameter", node, self._text(name), _Binding(0, [UNKNOWN]))
        self._wildcards += map(self._import, map(self._text, self._nodes("wildcard")))
        for node in self._nodes("imports"):
            for alias, module in self._language.read_imports(self._text(node)):
                if alias == "*":
                    self._wildcards.append(self._import(module))
                else:
                    self._bind("variable", node, alias, _Binding(0, self._import(module), True))

    def _name(self, capture: str, node: Node) -> str:
        return routes.DEFAULT if capture == "default" else self._text(node)

    def _bind(self, capture: str, node: Node, name: str, binding: _Binding) -> None:
        here = self._outline.at(node.start_point[0] + 1)
        scope = self._scope_at(node.start_byte)
        if scope and (scope.start, scope.end) == (node.start_byte, node.end_byte):
            scope = scope.outer  # a function's name is not its own local
        is_definition = here.name == name and not (scope and scope.symbol == here.symbol)
        if capture in ("export", "default"):
            if binding.route not in ([name], [UNKNOWN]):
                self._names[name].append(binding)
        elif capture == "field":
            if not (scope and self._visible(SELF, node.start_byte)):
                owner = here.outer if here.kind in (*FUNCTIONS, "property") else here.symbol
                self._names[joined(owner, name)].append(binding)
        elif word := self._language.words.get(name):
            if scope and capture == "variable":  # Python's `cls` is only a habit
                insort(scope.bindings[word], binding, key=_START)
        elif is_definition:
            pass
        elif scope:
            insort(scope.bindings[name], binding, key=_START)
        elif capture == "variable":
            self._names[joined(here.symbol, name)].append(binding)

    def _binding(self, name: Node, match: Match) -> _Binding:
        member = [self._text(node) for node in match.get("member", ())]
        if "module" in match:
            return _Binding(0, self._import(self._text(match["module"][0])) + member)
        value = next(iter(match.get("value") or match.get("like") or ()), None)
        start = value.start_byte if value else name.start_byte
        if "type" in match and (route := self._reader.of_type(match["type"][0])):
            return _Binding(value.end_byte if value else start, route, True)
        if not value:
            return _Binding(start, [UNKNOWN])
        route = self._reader.route(value) + member + [routes.LIKE] * ("like" in match)
        return _Binding(value.end_byte, route)

    def _import(self, written: str) -> Route:
        return self._language.route_to(re.sub(r"""["'`\s]""", "", written))

    def _held(self, bindings: Sequence[_Binding], depth: int = 0) -> list[Route]:
        """What a name may hold."""
        chosen = [each for each in bindings if each.is_declared] or bindings
        if len(chosen) > _MOST_BINDINGS:
            return [[UNKNOWN]]
        for each in chosen:
            if each.outside is None:
                each.outside = [UNKNOWN]  # for a closure that names itself
                each.outside = self._outside(
                    each.route, each.start - 1, depth + 1, past_variables=each.is_declared
                )
        found = {tuple(each.outside or ()) for each in chosen} - {(NOTHING,)}
        return sorted(map(list, found)) or [[UNKNOWN]]

    def _visible(self, name: str, byte: int) -> list[_Binding]:
        """Those of a local name that can hold at this place."""
        scope = innermost = self._scope_at(byte)
        while scope:
            if bindings := scope.bindings.get(name):
                if before := bisect_right(bindings, byte, key=_START):
                    if self._language.rebinds:
                        return [bindings[before - 1]]
                    return bindings[: min(before, _MOST_BINDINGS + 1)]
                # A closure runs later, and a comprehension names its variable after its use.
                later = bindings[: _MOST_BINDINGS + 1]
                later = [b for b in later if scope is not innermost or b.route == [UNKNOWN]]
                if later and not self._language.rebinds:
                    return later
            scope = scope.outer
        return []

    def _outside(
        self, route: Route, byte: int, depth: int = 0, *, past_variables: bool = False
    ) -> Route:
        """The same route, from a name that is not local."""
        bindings = self._visible(route[0], byte)
        if past_variables:  # in `func(url url.URL)`, the type does not mean the parameter
            bindings = [each for each in bindings if not each.start]
        if not bindings:
            return route
        held = self._held(bindings, depth) if depth < _LONGEST_ROUTE else []
        is_known = len(held) == 1 and len(held[0]) + len(route) < _LONGEST_ROUTE
        return (held[0] if is_known else [UNKNOWN]) + route[1:]

    # Calls

    def _sites(self) -> list[Site]:
        sites: dict[int, Site] = {}
        for use, written, start, name in self._calls():
            is_method = self._language.has_methods_apart and len(written) == 1
            route = self._outside(written, start, past_variables=is_method)
            if start not in sites and _is_worth_following(route, use):
                row = bisect_right(self._line_starts, start)
                before = self._source[max(self._line_starts[row - 1], start - _WIDEST) : start]
                column = len(before.decode(errors="replace")) + 1 if len(before) < _WIDEST else 0
                sites[start] = Site(row, column, name, route, use)
        return [sites[start] for start in sorted(sites)]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(b"\n", self._source))]

    def _calls(self) -> Iterator[tuple[str, Route, int, str]]:
        """The use, the route as it is written, and the start and the text of its last name."""
        for capture in ("call", "base", "invoke", "macro", "passed"):
            for node in self._nodes(capture):
                written, name = self._reader.route(node), self._reader.last_name
                if written[-1] == CALL and capture != "passed":
                    written.pop()
                if name and written and _is_callable(written[-1]):
                    yield (
                        capture.replace("base", "call"),
                        written,
                        name.start_byte,
                        self._text(name),
                    )
        for node in self._nodes("unparsed"):
            for found in _IN_TOKENS.finditer(self._source, node.start_byte, node.end_byte):
                if found["name"] and not found["definition"]:
                    path = re.split(r"::|\.|->", (found["path"] + found["name"]).decode())
                    first = UNKNOWN if found["of_other"] else self._language.words.get(path[0])
                    route = [first, *path[not found["of_other"] :]] if first else path
                    use = "macro" if found["macro"] else "invoke"
                    yield use, route, found.start("name"), path[-1]


def _is_callable(step: str) -> bool:
    return routes.is_name(step) or step in (SELF, SUPER, routes.OWN_TYPE)


def _is_worth_following(route: Route, use: str) -> bool:
    if use == "passed":
        return route[0] not in (UNKNOWN, routes.FOREIGN) and routes.is_name(route[-1])
    return _is_callable(route[-1]) or route[-1].startswith(routes.IMPORT)
