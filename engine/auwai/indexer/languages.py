"""Which language a file is in, and what counts as a definition there."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace

from auwai.indexer.definitions import (
    NodeTest,
    Rule,
    c,
    container,
    javascript,
    leaf,
    multiline,
    others,
    with_body,
)
from auwai.indexer.preprocessor import mask_c, mask_cpp


def set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class Syntax:
    """The keys and the sets are node types of the grammar."""

    grammar: str  # module, or module:function
    definitions: Mapping[str, Rule]
    blocks: Set[str] = frozenset()  # looked into, as if their children stood in their place
    wrappers: Set[str] = frozenset()  # take the name of the one definition in them
    leading: Set[str] = frozenset({"comment"})  # belong to the definition just below
    attributes: Set[str] = frozenset()  # belong to the next definition, however far below
    is_attribute: NodeTest = lambda node: True  # for where the node's type does not tell
    has_clauses: bool = False  # neighbours of one name are one definition, as their order matters
    swallows_comments: bool = False  # an indented block takes in those of the next definition
    mask: Callable[[bytes], bytes] = bytes  # hides from the parser what would mislead it
    signs: tuple[bytes, ...] = (b"",)  # a file with none of these defines nothing: no need to parse


def _each(types: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(types.split(), rule)


_FUNCTION = leaf("function")

# These serve several languages. The others are declared in `SYNTAXES`.
_JAVASCRIPT = Syntax(
    "tree_sitter_javascript",
    {
        **_each("function_declaration generator_function_declaration", _FUNCTION),
        **_each("class_declaration abstract_class_declaration", container("class")),
        **_each("internal_module module", container("namespace")),
        **_each("arrow_function function_expression class object", javascript.default_export),
        **_each("variable_declarator public_field_definition", javascript.binding("name", "value")),
        "field_definition": javascript.binding("property", "value"),
        "assignment_expression": javascript.binding("left", "right"),
        "pair": javascript.binding("key", "value"),
        "call_expression": javascript.call_statement,
        "method_definition": leaf("method"),
        "class_static_block": leaf("method", "static"),
        "function_signature": _FUNCTION,
        "interface_declaration": leaf("interface"),
        "type_alias_declaration": leaf("type"),
        "enum_declaration": leaf("enum"),
    },
    blocks=set_of("class_body statement_block if_statement else_clause try_statement"),
    wrappers=set_of(
        "export_statement expression_statement lexical_declaration variable_declaration"
        " ambient_declaration parenthesized_expression unary_expression"
    ),
    attributes=set_of("decorator"),
)

_PREPROCESSOR = "preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef"
_C = Syntax(
    "tree_sitter_c",
    {
        "function_definition": c.function,
        "compound_statement": c.stray_body,
        **_each(
            "struct_specifier union_specifier enum_specifier class_specifier", c.type_with_body
        ),
        **_each("type_definition declaration field_declaration", c.type_with_body),
        "preproc_function_def": multiline(leaf("macro")),
        "namespace_definition": container("namespace"),
    },
    blocks=set_of(
        f"{_PREPROCESSOR} linkage_specification declaration_list field_declaration_list"
        " labeled_statement"
    ),
    wrappers=set_of("template_declaration friend_declaration"),
    mask=mask_c,
    signs=(b"{", b"\\\n"),
)

_TYPESCRIPT = replace(_JAVASCRIPT, grammar="tree_sitter_typescript:language_typescript")
_SCRIPT = replace(
    _TYPESCRIPT,
    definitions={
        **_TYPESCRIPT.definitions,
        **_each("object call_expression", javascript.component),
    },
)

SYNTAXES: Mapping[str, Syntax] = {
    "python": Syntax(
        "tree_sitter_python",
        {"function_definition": _FUNCTION, "class_definition": container("class")},
        blocks=set_of(
            "block if_statement elif_clause else_clause try_statement except_clause"
            " finally_clause with_statement"
        ),
        wrappers=set_of("decorated_definition"),
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": replace(_JAVASCRIPT, grammar="tree_sitter_typescript:language_tsx"),
    "go": Syntax(
        "tree_sitter_go",
        {
            "function_declaration": _FUNCTION,
            "method_declaration": others.go_method,
            **_each("type_spec type_alias", others.go_type),
        },
        wrappers=set_of("type_declaration"),
    ),
    "rust": Syntax(
        "tree_sitter_rust",
        {
            "function_item": _FUNCTION,
            "struct_item": leaf("struct"),
            "enum_item": leaf("enum"),
            "union_item": leaf("union"),
            "type_item": multiline(leaf("type")),
            "macro_definition": leaf("macro"),
            "trait_item": container("trait"),
            "mod_item": with_body(container("namespace")),
            "impl_item": others.rust_impl,
            "macro_invocation": multiline(others.rust_macro),
        },
        blocks=set_of("declaration_list"),
        leading=set_of("line_comment block_comment"),
        attributes=set_of("attribute_item"),
    ),
    "java": Syntax(
        "tree_sitter_java",
        {
            **_each("method_declaration constructor_declaration", with_body(_FUNCTION)),
            **_each("class_declaration record_declaration", container("class")),
            **_each("interface_declaration annotation_type_declaration", container("interface")),
            "enum_declaration": container("enum"),
            "compact_constructor_declaration": _FUNCTION,
            "static_initializer": leaf("function", "static"),
        },
        blocks=set_of("class_body interface_body enum_body enum_body_declarations"),
        leading=set_of("line_comment block_comment"),
    ),
    "c": _C,
    "cpp": replace(_C, grammar="tree_sitter_cpp", mask=mask_cpp),
    "csharp": Syntax(
        "tree_sitter_c_sharp",
        {
            **_each("method_declaration constructor_declaration", with_body(_FUNCTION)),
            **_each("operator_declaration conversion_operator_declaration", others.csharp_operator),
            **_each("class_declaration record_declaration", container("class")),
            "struct_declaration": container("struct"),
            "interface_declaration": container("interface"),
            "namespace_declaration": container("namespace"),
            "enum_declaration": leaf("enum"),
            "destructor_declaration": others.csharp_destructor,
            "local_function_statement": _FUNCTION,
            "property_declaration": multiline(leaf("property")),
            "indexer_declaration": multiline(leaf("property", "this[]")),
        },
        blocks=set_of(f"{_PREPROCESSOR} declaration_list file_scoped_namespace_declaration"),
        wrappers=set_of("global_statement"),
        leading=set_of("comment documentation_comment"),
    ),
    "ruby": Syntax(
        "tree_sitter_ruby",
        {
            **_each("method singleton_method", _FUNCTION),
            "class": container("class"),
            "module": container("module"),
            "call": others.ruby_call,
            "assignment": others.ruby_assignment,
        },
        blocks=set_of("body_statement block_body singleton_class if unless then else elsif begin"),
    ),
    "php": Syntax(
        "tree_sitter_php:language_php",
        {
            **_each("function_definition method_declaration", with_body(_FUNCTION)),
            "class_declaration": container("class"),
            "interface_declaration": container("interface"),
            "trait_declaration": container("trait"),
            "enum_declaration": container("enum"),
            "namespace_definition": with_body(container("namespace")),
        },
        blocks=set_of(
            "declaration_list enum_declaration_list compound_statement if_statement else_clause"
            " colon_block"
        ),
    ),
    "bash": Syntax(
        "tree_sitter_bash",
        {"function_definition": _FUNCTION},
        blocks=set_of(
            "if_statement elif_clause else_clause list compound_statement redirected_statement"
        ),
    ),
    "kotlin": Syntax(
        "tree_sitter_kotlin",
        {
            "function_declaration": _FUNCTION,
            "class_declaration": others.kotlin_class,
            "object_declaration": container("object"),
            "companion_object": container("object", "Companion"),
            "secondary_constructor": leaf("function", "constructor"),
            "anonymous_initializer": leaf("function", "init"),
            "property_declaration": others.kotlin_property,
        },
        blocks=set_of("class_body enum_class_body"),
        leading=set_of("line_comment block_comment"),
    ),
    "solidity": Syntax(
        "tree_sitter_solidity",
        {
            "function_definition": with_body(_FUNCTION),
            "modifier_definition": leaf("modifier"),
            "constructor_definition": leaf("function", "constructor"),
            "fallback_receive_definition": others.solidity_fallback,
            "contract_declaration": container("contract"),
            "interface_declaration": container("interface"),
            "library_declaration": container("library"),
            "struct_declaration": leaf("struct"),
            "enum_declaration": leaf("enum"),
        },
        blocks=set_of("contract_body"),
    ),
    "swift": Syntax(
        "tree_sitter_swift",
        {
            **_each("function_declaration init_declaration", _FUNCTION),
            "deinit_declaration": leaf("function", "deinit"),
            "subscript_declaration": leaf("function", "subscript"),
            "property_declaration": multiline(others.swift_property),
            "class_declaration": others.swift_type,
            "protocol_declaration": leaf("interface"),
        },
        blocks=set_of("class_body enum_class_body"),
        leading=set_of("comment multiline_comment"),
    ),
    "scala": Syntax(
        "tree_sitter_scala",
        {
            "function_definition": _FUNCTION,
            **_each("val_definition var_definition", multiline(others.scala_value)),
            **_each("object_definition package_object", container("object")),
            "class_definition": container("class"),
            "trait_definition": container("trait"),
            "enum_definition": container("enum"),
            "given_definition": others.scala_given,
            "package_clause": with_body(container("namespace")),
            "call_expression": others.scala_call,
        },
        blocks=set_of("template_body with_template_body enum_body extension_definition"),
        leading=set_of("comment block_comment"),
        swallows_comments=True,
    ),
    "lua": Syntax(
        "tree_sitter_lua",
        {
            "function_declaration": others.lua_function,
            **_each("assignment_statement field return_statement", others.lua_binding),
            "function_call": others.lua_call,
        },
        blocks=set_of("block do_statement if_statement elseif_statement else_statement"),
        wrappers=set_of("variable_declaration"),
    ),
    "elixir": Syntax(
        "tree_sitter_elixir",
        {"call": others.elixir_call},
        blocks=set_of("else_block"),
        attributes=set_of("unary_operator call"),
        is_attribute=others.is_elixir_attribute,
        has_clauses=True,
    ),
    "zig": Syntax(
        "tree_sitter_zig",
        {
            "function_declaration": with_body(others.zig_function),
            "variable_declaration": multiline(others.zig_type),
            "test_declaration": others.zig_test,
        },
    ),
    "hcl": Syntax(
        "tree_sitter_hcl",
        {"block": others.hcl_block, "attribute": multiline(others.hcl_attribute)},
        blocks=set_of("body"),
    ),
    "script": _SCRIPT,  # no file's language: it is what stands between `<script>` tags
}

# Extensions, and whole file names, in lower case.
_FILES = {
    "python": ".py .pyi .pyw sconstruct sconscript",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "c": ".c .h",
    "cpp": ".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .inl .tpp .cu .cuh .ino",
    "csharp": ".cs .csx",
    "ruby": ".rb .rake .gemspec .podspec .ru gemfile rakefile podfile vagrantfile",
    "php": ".php .phtml",
    "bash": ".sh .bash .bashrc .bash_profile",
    "kotlin": ".kt .kts",
    "markdown": ".md .markdown .mdx",
    "asciidoc": ".adoc",
    "assembly": ".s .asm",
    "cmake": ".cmake cmakelists.txt",
    "css": ".css .scss .sass .less",
    "csv": ".csv .tsv",
    "dart": ".dart",
    "devicetree": ".dts .dtsi",
    "dockerfile": ".dockerfile dockerfile containerfile",
    "elixir": ".ex .exs",
    "graphql": ".graphql .gql",
    "groovy": ".groovy .gradle jenkinsfile",
    "haskell": ".hs",
    "hcl": ".tf .tfvars .tofu .hcl",
    "html": ".html .htm",
    "ini": ".ini .cfg",
    "json": ".json .jsonc .json5 .jsonl",
    "jupyter": ".ipynb",
    "lua": ".lua",
    "make": ".mk makefile gnumakefile",
    "objective-c": ".m .mm",
    "perl": ".pl .pm",
    "powershell": ".ps1 .psm1",
    "protobuf": ".proto",
    "r": ".r",
    "rst": ".rst",
    "scala": ".scala",
    "solidity": ".sol",
    "sql": ".sql",
    "svelte": ".svelte",
    "swift": ".swift",
    "text": ".txt",
    "toml": ".toml",
    "vue": ".vue",
    "xml": ".xml .xsd .svg .csproj .plist",
    "yaml": ".yaml .yml",
    "zig": ".zig",
}
LANGUAGES = tuple(_FILES)
_LANGUAGES = {key: language for language, keys in _FILES.items() for key in keys.split()}


def language_of(path: str) -> str:
    """The language that a file's name implies, or ""."""
    name = path.rpartition("/")[2].lower()
    _, dot, extension = name.rpartition(".")
    return _LANGUAGES.get(name) or _LANGUAGES.get(dot + extension, "")
