"""Calls between definitions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from auwai.calls import routes
from auwai.calls.code import Code
from auwai.calls.definitions import FUNCTIONS, TYPES, Definition
from auwai.calls.facts import Site
from auwai.calls.languages import Language
from auwai.calls.resolving import Resolver
from auwai.calls.search import Search, Symbols
from auwai.calls.values import Found, Instance, Module, Namespace, Parents, Vague, Value
from auwai.workspace import Workspace


class Edge(NamedTuple):
    caller: Definition
    callee: Definition
    site: Site
    is_certain: bool


class _Aim(NamedTuple):
    """What one call may run."""

    found: tuple[Definition, ...] = ()
    is_certain: bool = False
    name: str = ""  # of others that it may run instead,
    admits: Callable[[Definition], bool] = bool  # and the test that they must pass
    type: str = ""  # if that asks for a method of a type of this name, or of its heirs


class Graph:
    """It holds for one state of the ledger."""

    def __init__(self, work: Workspace, gone: Collection[Definition] = ()) -> None:
        """What is `gone` counts as if it were still there, so that its callers can be found."""
        self.code = Code(work, gone)
        self._resolver = cache(partial(Resolver, self.code))
        self._aim, self._methods = cache(self._aim_of), cache(self._methods_by_ancestor)

    def with_gone(self, gone: Collection[Definition]) -> "Graph":
        graph = Graph(self.code.work, gone)
        graph.code.consulted = self.code.consulted
        return graph

    def resolver(self, path: str) -> Resolver:
        """For a file whose calls are known."""
        return self._resolver(self.code.language(path))

    def callees(self, caller: Definition, *, possible: bool = True) -> Iterator[Edge]:
        if not (language := self.code.language(caller.path)):
            return
        for site in self.code.sites(caller):
            if site.use == "passed" and not possible:
                continue
            aim = self._aim(caller, tuple(site.route), site.use)
            if possible or aim.is_certain:
                yield from (Edge(caller, each, site, aim.is_certain) for each in aim.found)
            for each in self._candidates(aim, language) if possible and aim.name else ():
                if each not in aim.found and aim.admits(each):
                    yield Edge(caller, each, site, False)

    def _candidates(self, aim: _Aim, language: Language) -> list[Definition]:
        if aim.type:
            return self._methods(aim.name, language).get(aim.type, [])
        return self.code.named(aim.name, language)

    def _methods_by_ancestor(self, name: str, language: Language) -> dict[str, list[Definition]]:
        """Thousands of unrelated types may have a method of one name."""
        found, resolver = defaultdict(list), self._resolver(language)
        for each in self.code.named(name, language):
            owner = resolver.owner(each)
            for ancestor in {type.name for type in resolver.ancestry(owner)} if owner else ():
                found[ancestor].append(each)
        return found

    def callers(
        self,
        callees: Collection[Definition],
        *,
        most_bytes: int | None = None,
        but: Symbols | None = None,
    ) -> Iterator[Edge]:
        """With `most_bytes`, only in the nearest files. None from the definitions of `but`."""
        chosen = {each for each in callees if each.symbol and self.code.language(each.path)}
        by_name = defaultdict(list)
        for each in sorted(chosen):
            by_name[each.name].append(each)
        but = but or {}
        for path, names in Search(self.code, self.resolver, chosen).run(most_bytes, but).items():
            language = self.resolver(path).language
            for caller, site in self.code.sites_naming(path, names):
                if caller.symbol in but.get(path, ()):
                    continue
                aim = self._aim(caller, tuple(site.route), site.use)
                yield from (Edge(caller, d, site, aim.is_certain) for d in aim.found if d in chosen)
                for each in by_name.get(aim.name, ()):
                    is_kin = language.calls_into(self.code.language(each.path))
                    if is_kin and each not in aim.found and aim.admits(each):
                        yield Edge(caller, each, site, False)

    def _aim_of(self, caller: Definition, route: tuple[str, ...], use: str) -> _Aim:
        resolver, name = self.resolver(caller.path), route[-1]
        language = resolver.language
        if use == "macro":
            macros = [each for each in self.code.named(name, language) if each.kind == "macro"]
            macros = [each for each in macros if each.path == caller.path] or macros
            return _Aim(tuple(macros), len(macros) == 1)
        value = resolver.as_callable(resolver.follow(caller.path, caller.symbol, route))
        if use == "passed":
            found = value.definitions if isinstance(value, Found) else ()
            return _Aim(tuple(each for each in found if each.kind in ("function", "method")))
        if name in (routes.SELF, routes.SUPER):  # one constructor calls another
            is_known = isinstance(value, Instance | Parents) and language.chains_constructors
            if not (is_known and caller.kind in FUNCTIONS and (own := resolver.owner(caller))):
                return _Aim()
            value = Found(resolver.ancestry(own)[name == routes.SUPER :][:1])
        if isinstance(value, Found):
            run = [each for each in value.definitions if each.kind in FUNCTIONS]
            is_overridden = run and not language.has_folder_packages
            for each in value.definitions if use == "call" else ():
                run += resolver.constructors(each) if each.kind in TYPES else ()
            found = tuple(dict.fromkeys(run))
            if value.receiver and is_overridden:
                overrides = partial(_is_in_heir, resolver, value.receiver)
                return _Aim(found, value.is_certain, name, overrides, value.receiver.name)
            return _Aim(found, value.is_certain)
        if not routes.is_name(name) or name in language.constructors:
            return _Aim()
        if value is Vague.LOST:
            imported = self.code.facts(caller.path).names.get(name) if len(route) == 1 else None
            name = imported[0][-1] if imported and routes.is_name(imported[0][-1]) else name
            return _Aim(name=name, admits=lambda each: not resolver.is_member(each))
        if len(route) == 1:
            # The receiver may go unwritten, as in Kotlin's `with(pool) { close() }`.
            is_open = language.has_extensions and isinstance(value, Namespace | Vague)
            return _by_receiver(resolver, Vague.UNKNOWN, name) if is_open else _Aim()
        return _by_receiver(resolver, resolver.follow(caller.path, caller.symbol, route[:-1]), name)

    def reach(self, starts: Iterable[Definition]) -> list[Definition]:
        """These, and all that they certainly call. Circles aside, callers come before callees."""
        return callers_first(starts, self._runs)

    def _runs(self, caller: Definition) -> Iterator[Definition]:
        """Making an object also sets its fields, and runs the constructors of its bases."""
        resolver, name = self.resolver(caller.path), caller.name
        is_own = name == caller.outer.rpartition(".")[2]
        if is_own or name in resolver.language.constructors:
            yield from filter(None, [resolver.owner(caller)])
        yield from (edge.callee for edge in self.callees(caller, possible=False))


def _by_receiver(resolver: Resolver, receiver: Value, name: str) -> _Aim:
    """For a method that its receiver is not known to have."""
    language = resolver.language

    def is_method(each: Definition) -> bool:
        return each.kind in FUNCTIONS and (language.has_extensions or resolver.is_member(each))

    if isinstance(receiver, Namespace):
        # A capital starts a type. Without one, it may be a variable of another file.
        parts = receiver.name.split(".")
        if parts[-1][:1].isupper() or parts[0] == "std":
            return _Aim()
    elif receiver is Vague.FOREIGN or isinstance(receiver, Module | Parents):
        return _Aim()
    return _Aim(name=name, admits=is_method)


def _is_in_heir(resolver: Resolver, type: Definition, method: Definition) -> bool:
    """Whether a value of this type may have the method: it is a subclass's, or a mixin's."""
    owner = method.kind in FUNCTIONS and resolver.owner(method)
    return bool(owner and any(resolver.is_same(each, type) for each in resolver.ancestry(owner)))


def callers_first(
    starts: Iterable[Definition], callees: Callable[[Definition], Iterable[Definition]]
) -> list[Definition]:
    """Each is followed by what it calls, unless a later one calls that too."""
    seen, finished = set(), []
    pending = [(each, False) for each in starts]
    while pending:
        each, is_finished = pending.pop()
        if is_finished:
            finished.append(each)
        elif each not in seen:
            seen.add(each)
            pending += [(each, True), *((callee, False) for callee in dict.fromkeys(callees(each)))]
    return finished[::-1]
