"""Following a route to what it names: one set of rules, for every language."""

import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import wraps
from itertools import pairwise
from typing import Any, TypeVar, cast

from auwai.calls import modules, routes
from auwai.calls.code import Code
from auwai.calls.definitions import FUNCTIONS, TYPES, Definition, joined, outwards
from auwai.calls.languages import Language, Strays
from auwai.calls.routes import Route
from auwai.calls.values import Found, Instance, Module, Namespace, Parents, Vague, Value

Method = TypeVar("Method", bound=Callable[..., Any])

_DEEPEST = 60


def _remembered(in_a_circle: object) -> Callable[[Method], Method]:
    """Imports and variables may name each other. An answer that met a circle is not kept, or it
    would depend on which question came first."""

    def decorate(method: Method) -> Method:
        @wraps(method)
        def remembering(self: "Resolver", *arguments: Hashable) -> object:
            key = method, arguments
            if key in self._known:
                return self._known[key]
            if key in self._open or len(self._open) > _DEEPEST:
                self._circles_to = min(self._circles_to, self._open.get(key, 0))
                return self._tentative.get(key, in_a_circle)
            if key in self._tentative:
                self._circles_to = 0
                return self._tentative[key]
            depth = self._open[key] = len(self._open)
            before, self._circles_to = self._circles_to, _DEEPEST + 1
            try:
                answer = method(self, *arguments)
            finally:
                del self._open[key]
            (self._tentative if self._circles_to < depth else self._known)[key] = answer
            self._circles_to = min(before, self._circles_to)
            if not depth:
                self._tentative.clear()
            return answer

        return cast("Method", remembering)

    return decorate


class Resolver:
    """For the files of one language, and those that it calls into."""

    def __init__(self, code: Code, language: Language) -> None:
        self.code, self.language = code, language
        self._known: dict[object, object] = {}
        self._tentative: dict[object, object] = {}
        self._open: dict[object, int] = {}
        self._circles_to = _DEEPEST + 1

    def follow(self, path: str, symbol: str, route: Sequence[str]) -> Value:
        """A route that is written in this definition."""
        value = self._start(path, symbol, route[0])
        for before, step in pairwise(route):
            if step == routes.CALL:
                value = self._result(value, before)
            elif step == routes.INSTANCE:
                value = self._instance(self.as_callable(value))
            elif step == routes.LIKE:
                value = value if isinstance(value, Instance) else Vague.UNKNOWN
            else:
                value = self.member(path, value, step)
        return value

    def _any_of(self, path: str, symbol: str, held: Iterable[Route]) -> Value:
        values = list(dict.fromkeys(self.follow(path, symbol, route) for route in held))
        if len(values) == 1:
            return values[0]
        found = (each for value in values if isinstance(value, Found) for each in value.definitions)
        return Found(all_found, False) if (all_found := tuple(found)) else Vague.UNKNOWN

    # Where a route starts

    @_remembered(Vague.UNKNOWN)
    def _start(self, path: str, symbol: str, step: str) -> Value:
        if routes.is_name(step):
            return self._plain(path, symbol, step) or self._stray(path, step)
        if step.startswith(routes.IMPORT):
            name = step[1:]
            return self._in_own_module(path, symbol, name) or self.locate(path, name)
        if step == routes.FOREIGN:
            return self._foreign_value()
        own = step in (routes.SELF, routes.SUPER, routes.OWN_TYPE) and self.type_around(
            path, symbol
        )
        if not own:
            return Vague.UNKNOWN
        if step == routes.OWN_TYPE:
            return Found((own,))
        return Instance(own) if step == routes.SELF else Parents(own)

    @_remembered(Vague.UNKNOWN)
    def locate(self, path: str, module: str) -> Value:
        return self.language.locate(self._importer(path), module)

    def _importer(self, path: str = "") -> modules.Importer:
        return modules.Importer(path, self.code.files, self.language.files)

    def _in_own_module(self, path: str, symbol: str, name: str) -> Value | None:
        """Rust's paths count from the module that they are in, which may be a part of a file."""
        if not self.language.has_inner_modules:
            return None
        around = (self.code.definition(path, each) for each in outwards(symbol))
        inner = [each for each in around if each and each.kind == "namespace"]
        if name in ("self", "super") and len(inner) >= (up := name == "super"):
            return Found((inner[up],)) if len(inner) > up else self.locate(path, "self")
        own = self.code.definition(path, joined(inner[0].symbol if inner else "", name))
        return Found((own,)) if own and own.kind != "function" else None

    def _plain(self, path: str, symbol: str, name: str) -> Value | None:
        for scope in outwards(symbol):
            here = self.code.definition(path, scope)
            is_type = here.kind in TYPES if here else bool(scope and self._type_at(path, scope))
            if not is_type:
                found = self._in_file(path, scope, name)
                is_function = here and here.kind in FUNCTIONS
                if not (found or is_function) and self.language.has_namespaces:
                    found = self._in_namespace(path, joined(self._package(path), scope), name)
            elif self.language.has_implicit_self and (type := self._type_at(path, scope)):
                found = self._inherited(type, name, False)
                if isinstance(found, Found):
                    found = Found(found.definitions, found.is_certain, type)
            else:
                is_in_body = scope == symbol and self.language.reads_class_body
                found = self._in_file(path, scope, name) if is_in_body else None
            if found:
                return found
        return self._from_wildcards(path, name)

    @_remembered(None)
    def _in_file(self, path: str, scope: str, name: str) -> Value | None:
        symbol = joined(scope, name)
        own, held = self.code.definition(path, symbol), self.code.facts(path).names.get(symbol)
        if own and own.kind == "namespace" and self.language.has_namespaces:
            return Namespace(self._full_name(own))
        if own and own.kind not in ("test", "suite") and not (held and own.kind in _STAND_INS):
            # `try: from fast import f` beside `def f`: either may be meant.
            other = self._any_of(path, scope, held) if held and _is_import(held) else None
            if isinstance(other, Found) and other.definitions != (own,):
                return Found((own, *other.definitions), False)
            return Found((own,))
        return self._any_of(path, scope, held) if held else None

    @_remembered(None)
    def _from_wildcards(self, path: str, name: str) -> Value | None:
        for route in reversed(self.code.facts(path).wildcards):
            if found := self._within(path, self.follow(path, "", route), name):
                return found
        return None

    def _stray(self, path: str, name: str) -> Value:
        """A name that is neither defined nor imported where it is used."""
        language = self.language
        if language.has_inner_modules and (module := self.locate(path, name)) != Vague.FOREIGN:
            return module
        if language.strays is not Strays.FOREIGN:
            found = [each for each in self.visible(path, name) if each.kind != "namespace"]
            if found := [each for each in found if not self.is_member(each)]:
                is_certain = len(found) == 1 and language.strays is Strays.CERTAIN
                return Found(tuple(found), is_certain)
        if language.has_folder_packages:  # a variable of another file, or something built in
            return Vague.UNKNOWN
        return Namespace(name) if language.has_namespaces else Vague.FOREIGN

    # Namespaces

    def _package(self, path: str) -> str:
        if self.language.has_folder_packages:
            return posixpath.dirname(path) + "/"
        return self.code.facts(path).package if self.language.declares_packages else ""

    def _full_name(self, definition: Definition) -> str:
        return joined(self._package(definition.path), definition.symbol)

    def visible(self, path: str, name: str) -> list[Definition]:
        named = self.code.named(name, self.language)
        return [each for each in named if each.path == path or not self.is_private(each)]

    @_remembered(False)
    def is_private(self, definition: Definition) -> bool:
        """Whether only its own file can call it."""
        if not (pattern := self.language.private) or ".h" in definition.path[-4:]:
            return False
        lines = self.code.files.lines(definition.path)[definition.line - 1 : definition.line + 200]
        return bool(pattern.match(b"\n".join(lines)))

    def _in_namespace(self, path: str, namespace: str, name: str) -> Value | None:
        full = joined(namespace, name)
        named = (each for each in self.code.named(name, self.language))
        found = [
            each
            for each in named
            if full.endswith(each.symbol)
            and self._full_name(each) == full
            and (each.path == path or not self.is_private(each))
        ]
        if any(each.kind == "namespace" for each in found):
            return Namespace(full)
        return self._likeliest(path, found)

    def _likeliest(self, path: str, found: list[Definition]) -> Found | None:
        found = [each for each in found if each.path == path] or found
        found = [each for each in found if each.kind in FUNCTIONS] or found
        if found and all(each.kind in TYPES for each in found):  # parts of one type, or copies
            found = [max(found, key=lambda each: modules.shared_folders(path, each.path))]
        return Found(tuple(found), len(found) == 1) if found else None

    # Going on from a value

    def member(self, path: str, value: Value, name: str) -> Value:
        if isinstance(value, Found) and value.definitions[0].kind in (*FUNCTIONS, "property"):
            # A function with members of its own, or else a property.
            value = value if self._within(path, value, name) else self._result(value, name)
        if found := self._within(path, value, name):
            return found
        if isinstance(value, Namespace) and not self.language.has_folder_packages:
            return Namespace(joined(value.name, name))
        if isinstance(value, Module):
            return Vague.LOST
        return value if isinstance(value, Vague) else Vague.UNKNOWN

    def _within(self, path: str, value: Value, name: str) -> Value | None:
        if isinstance(value, Module):
            return self._in_module(value.stem, name)
        if isinstance(value, Namespace):
            return self._in_namespace(path, value.name, name)
        if isinstance(value, Instance):
            found = self._inherited(value.of, name, False)
            is_method = isinstance(found, Found)
            return Found(found.definitions, found.is_certain, value.of) if is_method else found  # type: ignore[union-attr]
        if isinstance(value, Parents):
            return self._inherited(value.of, name, True) or Vague.FOREIGN
        if isinstance(value, Found) and value.is_certain:
            only = value.definitions[0]
            if only.kind == "namespace":
                return self._in_file(only.path, only.symbol, name)
            companion = self.code.definition(only.path, f"{only.symbol}.Companion")
            return self._inherited(only, name, False) or (companion and self._own(companion, name))
        return None

    @_remembered(None)
    def _in_module(self, stem: str, name: str) -> Value | None:
        if self.language.has_inner_modules and name == "super":
            return Module(posixpath.dirname(stem))
        file, inner = self._importer().file_of(stem), posixpath.join(stem, name)
        if file and (found := self._in_file(file, "", name)):
            return found
        if self.language.has_submodules and self._importer().is_there(inner):
            return Module(inner)
        if not file:
            return None
        found = self._from_wildcards(file, name)
        if not found and name != routes.DEFAULT and self.language.has_default_exports:
            whole = self._in_file(file, "", routes.DEFAULT)  # as `module.exports = Pool`
            return self._within(file, whole, name) if whole else None
        return found

    def _foreign_value(self) -> Vague:
        return Vague.UNKNOWN if self.language.extends_foreign_types else Vague.FOREIGN

    def _instance(self, type: Value) -> Value:
        if isinstance(type, Found) and type.is_certain and type.definitions[0].kind in TYPES:
            return Instance(type.definitions[0])
        return self._foreign_value() if type is Vague.FOREIGN else Vague.UNKNOWN

    def _result(self, called: Value, name: str) -> Value:
        called = self.as_callable(called)
        if isinstance(called, Parents):  # Python's `super()`
            return called
        if called is Vague.FOREIGN and name[0].isupper():
            return self._foreign_value()
        if not (isinstance(called, Found) and called.is_certain):
            return Vague.UNKNOWN
        only = called.definitions[0]
        if only.kind in TYPES:
            return Instance(only)
        result = self._returned(only)
        is_own = isinstance(result, Instance) and result.of == self.owner(only)
        # A method that returns its own type often returns the value that it was called on.
        return (
            Vague.UNKNOWN if is_own and called.receiver not in (None, self.owner(only)) else result
        )

    @_remembered(Vague.UNKNOWN)
    def _returned(self, function: Definition) -> Value:
        facts = self.code.facts(function.path)
        held = facts.returns.get(function.symbol)
        return self._any_of(function.path, function.outer, held) if held else Vague.UNKNOWN

    def as_callable(self, value: Value) -> Value:
        if isinstance(value, Module) and self.language.has_default_exports:
            return self._in_module(value.stem, routes.DEFAULT) or Vague.UNKNOWN
        return value

    # Types

    def is_member(self, definition: Definition) -> bool:
        if definition.kind == "method" or not definition.outer:
            return definition.kind == "method"
        outer = self.code.definition(definition.path, definition.outer)
        return not outer or outer.kind != "namespace"

    def owner(self, definition: Definition) -> Definition | None:
        return self._type_at(definition.path, definition.outer) if definition.outer else None

    def type_around(self, path: str, symbol: str) -> Definition | None:
        types = (self._type_at(path, scope) for scope in outwards(symbol) if scope)
        return next(filter(None, types), None)

    @_remembered(None)
    def _type_at(self, path: str, symbol: str) -> Definition | None:
        """The type that this symbol stands for here. It may be defined in another file."""
        own = self.code.definition(path, symbol)
        if own and own.kind != "impl":
            return own if own.kind in TYPES else None
        outer, _, name = symbol.rpartition(".")
        if own:
            held = self.code.facts(path).names.get(symbol)
            found = self._any_of(path, outer, held) if held else self._from_wildcards(path, name)
        elif self.language.has_namespaces:
            found = self._plain(path, outer, name) or self._stray(path, name)
        else:
            return None
        only = found.definitions[0] if isinstance(found, Found) and found.is_certain else None
        return only if only and only.kind in TYPES else own

    @_remembered(())
    def ancestry(self, type: Definition) -> tuple[Definition, ...]:
        """The type and those that it inherits from, in the order in which members are sought."""
        parts = ((part, self.code.facts(part.path).bases) for part in self._parts(type))
        written = [(part, route) for part, bases in parts for route in bases.get(part.symbol, ())]
        found = [type]
        for part, route in reversed(written) if self.language.last_base_first else written:
            base = self.as_callable(self.follow(part.path, part.outer, route))
            if isinstance(base, Found) and base.is_certain and base.definitions[0].kind in TYPES:
                found += self.ancestry(base.definitions[0])
        # A shared base comes after all that inherit from it.
        return (type, *reversed([each for each in dict.fromkeys(found[::-1]) if each != type]))

    @_remembered(None)
    def _inherited(self, type: Definition, name: str, only_bases: bool) -> Value | None:
        members = (self._own(each, name) for each in self.ancestry(type)[only_bases:])
        return next(filter(None, members), None)

    def _own(self, type: Definition, name: str) -> Value | None:
        if name == type.name and self.language.constructors == ("",):
            return None  # that names the type, not its constructor
        if self.language.has_folder_packages and (methods := tuple(self._elsewhere(type, name))):
            return Found(methods, len(methods) == 1)  # each platform may have a file of its own
        members = (self._in_file(part.path, part.symbol, name) for part in self._parts(type))
        found = next(filter(None, members), None)
        return found or self._likeliest(type.path, list(self._elsewhere(type, name)))

    def _parts(self, type: Definition) -> Iterator[Definition]:
        """Itself, and the rest of a partial class."""
        yield type
        if self.language.has_open_types and self.language.declares_packages:
            named = self.code.named(type.name, self.language)
            yield from (each for each in named if each != type and self.is_same(each, type))

    def _elsewhere(self, type: Definition, name: str) -> Iterator[Definition]:
        """Members that another file adds to the type."""
        for each in self.code.named(name, self.language) if self.language.has_open_types else ():
            if each.outer.rpartition(".")[2] == type.name and self.is_same(self.owner(each), type):
                yield each

    def is_same(self, one: Definition | None, other: Definition) -> bool:
        if one and self.language.has_namespaces and one.name == other.name:
            return self._full_name(one) == self._full_name(other)
        return one == other

    def constructors(self, type: Definition) -> list[Definition]:
        """What runs when it is made; the type itself if it has no constructor of its own."""
        found: list[Definition] = []
        for name in (self.code.language(type.path) or self.language).constructors:
            own = self.code.definition(type.path, joined(type.symbol, name or type.name))
            found += filter(None, [own, *self._elsewhere(type, name or type.name)])
        return list(dict.fromkeys(found)) or [type]


_STAND_INS = ("impl", "property")  # the import or the declared type says more


def _is_import(held: list[Route]) -> bool:
    return any(route[0].startswith(routes.IMPORT) for route in held)
