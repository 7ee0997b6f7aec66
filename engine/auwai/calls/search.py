"""Finding the files in which some definitions may be called, and under which names."""

from collections.abc import Callable, Collection, Iterator, Mapping, Set

from auwai.calls import modules, routes, words
from auwai.calls.code import Code
from auwai.calls.definitions import Definition
from auwai.calls.resolving import Resolver
from auwai.calls.values import Found

Symbols = Mapping[str, Set[str]]  # by file


class Search:
    """It starts from their own names, and goes on with each alias that it meets."""

    def __init__(
        self, code: Code, resolver: Callable[[str], Resolver], callees: Collection[Definition]
    ) -> None:
        self._code, self._resolver = code, resolver
        self._homes = sorted({each.path for each in callees})
        self._sought = {each[:2] for each in callees}
        self._words: set[str] = set()  # to ask the index for
        self._types: set[str] = set()  # whose constructors are sought, and their heirs
        self._names = {each.name for each in callees}
        for each in callees:
            own = resolver(each.path)
            name = words.called_as(each.symbol, own.language)
            if name != each.name or name == each.outer.rpartition(".")[2]:
                self._types.add(name)
                self._sought.add((owner := own.owner(each) or each)[:2])
                self._homes += {owner.path}.difference(self._homes)
            self._names.add(name)
            if own.language.has_default_exports and each.symbol == routes.DEFAULT:
                self._words.update(modules.names_of(each.path))
            elif not own.is_private(each):
                self._words.add(name)

    def run(self, most_bytes: int | None, but: Symbols) -> dict[str, set[str]]:
        """The names to look for in each file. With `most_bytes`, in the nearest files only. It may
        leave out a file that has them only in the definitions of `but`."""
        code, asked = self._code, set[str]()
        families = {self._resolver(path).language.family for path in self._homes}
        sizes = dict.fromkeys(self._homes, 0)
        while True:
            new, asked = self._words - asked, set(self._words)
            found = [
                (path, size)
                for path, size in words.sizes(code.db, new).items()
                if (language := code.language(path)) and language.family in families
            ]
            found.sort(key=lambda each: -modules.shared_folders(self._homes[0], each[0]))
            for path, size in found:
                if most_bytes is not None and path not in sizes:
                    if size > most_bytes:
                        continue
                    most_bytes -= size
                sizes[path] = size
            paths = [path for path in sizes if self._may_call(path, but.get(path))]
            names = {path: self._names.union(self._learn_from(path)) for path in paths}
            if self._words <= asked:
                return {path: own | self._names for path, own in names.items()}

    def _may_call(self, path: str, but: Set[str] | None) -> bool:
        """Far quicker than parsing it."""
        if not but or self._resolver(path).language.has_default_exports:
            return True
        return any(each.symbol not in but for each in self._code.mentioning(path, self._names))

    def _learn_from(self, path: str) -> Iterator[str]:
        """Yields the names that this file may have for them. Those that it surely has, other files
        may import."""
        facts, resolver = self._code.facts(path), self._resolver(path)
        for symbol, bases in facts.bases.items() if self._types else ():
            if any(base[-1] in self._types for base in bases):  # it may call `super()`
                self._types.add(heir := symbol.rpartition(".")[2])
                self._words.add(heir)
        for symbol, held in facts.names.items():
            outer, _, name = symbol.rpartition(".")
            for route in held:
                is_module = resolver.language.has_default_exports and not routes.is_name(route[-1])
                if route[-1] in self._names or (is_module and route[-1].startswith(routes.IMPORT)):
                    yield from [name] * (not is_module)
                    value = resolver.as_callable(resolver.follow(path, outer, route))
                    if isinstance(value, Found) and any(
                        d[:2] in self._sought for d in value.definitions
                    ):
                        self._names.add(name)
                        self._types.update([name] * bool(self._types))
                        # What a module exports as itself is imported by the name of its file.
                        self._words.update(
                            modules.names_of(path) if symbol == routes.DEFAULT else [name]
                        )
