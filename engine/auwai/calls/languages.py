"""What calls look like in each language, and how it finds what a name means."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from auwai.calls import imports, modules
from auwai.calls.routes import IMPORT, OWN_TYPE, SELF, SUPER, Role, Route


class Strays(Enum):
    """What a name means that is neither defined nor imported where it is used."""

    FOREIGN = "something built in"
    POSSIBLE = "perhaps any definition of that name"
    CERTAIN = "the definition of that name, if there is only one"


def _roles(**types: str) -> dict[str, Role]:
    return {type: Role[role.upper()] for role, each in types.items() for type in each.split()}


# The types of syntax node, of all the grammars. They mostly agree, or use names of their own.
_ROLES = _roles(
    name="""identifier type_identifier field_identifier property_identifier package_identifier
        private_property_identifier shorthand_property_identifier namespace_identifier
        this self super base crate this_expression super_expression import""",
    path="""attribute member_expression selector_expression field_expression field_access
        scoped_identifier scoped_type_identifier qualified_identifier qualified_type qualified_name
        navigation_expression member_access_expression nested_type_identifier nested_identifier
        user_type user_defined_type method_reference callable_reference
        conditional_access_expression""",
    member="member_binding_expression",
    call="""call call_expression new_expression method_invocation object_creation_expression
        invocation_expression explicit_constructor_invocation constructor_invocation
        constructor_delegation_call constructor_initializer modifier_invocation composite_literal
        struct_expression compound_literal_expression""",
    arguments="""arguments argument_list value_arguments annotated_lambda call_argument
        literal_value field_initializer_list initializer_list initializer_expression
        generator_expression template_string""",
    first="""parenthesized_expression await await_expression non_null_expression try_expression
        unary_expression pointer_expression generic_type generic_function generic_name template_type
        template_function template_method expression type_name pointer_type literal_element""",
    last="reference_expression",
    cast="as_expression cast_expression type_assertion_expression",
    literal="""string concatenated_string string_literal interpreted_string_literal integer float
        number list dictionary set tuple array regex list_comprehension dictionary_comprehension
        set_comprehension""",
    null="none null undefined nil nullptr null_literal",
    ignored="type_arguments type_argument_list optional_chain",
)


@dataclass(frozen=True, eq=False)
class Language:
    queries: str  # files of `queries/`
    family: str  # code calls only within its family
    locate: modules.Locate
    words: Mapping[str, str]  # keywords that start a route
    roles: Mapping[str, Role] = field(default_factory=lambda: _ROLES)
    route_to: Callable[[str], Route] = imports.whole  # from a module as it is spelt
    read_imports: Callable[[str], Iterable[tuple[str, str]]] = lambda text: ()
    loaders: tuple[str, ...] = ()  # functions that import the module that they are given
    files: tuple[str, ...] = ()  # the paths that a module's stem may stand for
    constructors: tuple[str, ...] = ()  # "" stands for the type's own name
    strays: Strays = Strays.FOREIGN
    private: re.Pattern[bytes] | None = None  # matches a definition that only its file can call

    has_namespaces: bool = False  # names are sought in these, and not in files
    declares_packages: bool = False  # a file says which namespace it is in
    has_folder_packages: bool = False  # its folder does
    has_submodules: bool = False  # a folder's files are its members
    has_inner_modules: bool = False
    has_default_exports: bool = False

    has_implicit_self: bool = False  # `f()` may mean `this.f()`
    has_methods_apart: bool = False  # a variable does not hide a method of its name
    has_open_types: bool = False  # another file may add members
    has_extensions: bool = False  # any function may be called as if it were a method
    extends_foreign_types: bool = True  # their methods may be the repository's, as by an interface
    reads_class_body: bool = False  # code in a class's body sees its members
    chains_constructors: bool = False  # with `super(...)`
    last_base_first: bool = False
    is_flat: bool = False  # a file says nothing that its definitions need in order to be parsed
    rebinds: bool = False  # a second declaration of a variable makes a new one

    def calls_into(self, other: "Language | None") -> bool:
        return other is not None and other.family == self.family


_THIS = {"this": SELF, "super": SUPER}
_ENDINGS = ("ts", "tsx", "js", "jsx", "mts", "cts", "mjs", "cjs")

_JAVASCRIPT = Language(
    "ecmascript javascript jsx",
    "javascript",
    modules.by_path,
    {**_THIS, "exports": IMPORT},
    loaders=("require", "import"),
    files=tuple(f"{{}}{inside}.{ending}" for inside in ("", "/index") for ending in _ENDINGS),
    constructors=("constructor",),
    strays=Strays.POSSIBLE,
    has_default_exports=True,
    extends_foreign_types=False,
    chains_constructors=True,
)
_JAVA = Language(
    "java",
    "jvm",
    modules.by_namespace,
    _THIS,
    route_to=imports.by_parts,
    read_imports=imports.dotted,
    constructors=("",),
    has_namespaces=True,
    declares_packages=True,
    has_implicit_self=True,
    has_methods_apart=True,
    rebinds=True,
    chains_constructors=True,
)
_C = Language(  # a header may be in either language, so C has the rules of C++
    "c",
    "c",
    modules.by_namespace,
    {"this": SELF},
    route_to=imports.by_parts,
    constructors=("",),
    strays=Strays.CERTAIN,
    private=re.compile(rb"(?s)(?:\s|/\*.*?\*/|//[^\n]*+)*+static\b"),
    has_namespaces=True,
    has_implicit_self=True,
    has_open_types=True,
    extends_foreign_types=False,
    rebinds=True,
)

LANGUAGES: Mapping[str, Language] = {
    "python": Language(
        "python",
        "python",
        modules.dotted,
        {"self": SELF, "cls": OWN_TYPE, "super": SUPER, "Self": OWN_TYPE},
        files=("{}/__init__.py", "{}.py", "{}/__init__.pyi", "{}.pyi"),
        constructors=("__init__", "__new__"),
        has_submodules=True,
        extends_foreign_types=False,
        reads_class_body=True,
    ),
    "javascript": _JAVASCRIPT,
    "typescript": replace(_JAVASCRIPT, queries="ecmascript typescript"),
    "tsx": replace(_JAVASCRIPT, queries="ecmascript typescript jsx"),
    "go": Language(
        "go",
        "go",
        modules.by_folder,
        {},
        read_imports=imports.go,
        has_namespaces=True,
        has_folder_packages=True,
        has_open_types=True,
        rebinds=True,
    ),
    "rust": Language(
        "rust",
        "rust",
        modules.in_crate,
        {"self": SELF, "Self": OWN_TYPE, "super": f"{IMPORT}super", "crate": f"{IMPORT}crate"},
        route_to=imports.by_parts,
        read_imports=imports.use_tree,
        files=("{}.rs", "{}/mod.rs", "{}/lib.rs", "{}/main.rs"),
        has_submodules=True,
        strays=Strays.POSSIBLE,  # a macro or `#[path]` may bring it in
        has_inner_modules=True,
        has_open_types=True,
        rebinds=True,
    ),
    "java": _JAVA,
    "kotlin": replace(
        _JAVA,
        queries="kotlin",
        constructors=("init", "constructor"),
        has_methods_apart=False,
        has_extensions=True,
    ),
    "csharp": replace(
        _JAVA,
        queries="csharp",
        family="csharp",
        words={"this": SELF, "base": SUPER},
        strays=Strays.CERTAIN,  # a `using` may be global, or in the project's file
        has_methods_apart=False,
        has_open_types=True,
        has_extensions=True,
    ),
    "c": replace(_C, is_flat=True),
    "cpp": replace(_C, queries="c cpp"),
    "solidity": Language(
        "solidity",
        "solidity",
        modules.by_path,
        _THIS,
        # The grammar takes `a + b.f()` for `(a + b).f()`, and `f{value: 1}` for a struct.
        roles=_ROLES
        | _roles(
            last="binary_expression ternary_expression", first="struct_expression new_expression"
        ),
        route_to=imports.with_name,
        read_imports=imports.solidity,
        files=("{}.sol",),
        constructors=("constructor",),
        strays=Strays.CERTAIN,
        has_implicit_self=True,
        has_extensions=True,
        last_base_first=True,
        rebinds=True,
    ),
}
