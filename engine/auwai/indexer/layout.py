"""Telling whether a formatter could have turned one text into another.

Two texts differ only in layout if their syntax trees, strings and comments are the same, but for
the punctuation that formatters add and drop. In doubt, the answer is no.
"""

import ast
import re
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from auwai.indexer.chunker import dialect_of
from auwai.indexer.languages import SYNTAXES, set_of

if TYPE_CHECKING:
    from tree_sitter import Node


VERSION = 1  # raise it when an answer changes: ledgers keep the answers


_SCRIPTS = set_of("javascript typescript tsx")
# Only in these is it settled which quotes, parentheses and semicolons mean nothing.
_LOOSE = _SCRIPTS | {"python"}
_LANGUAGES = _LOOSE | set_of("go rust java c cpp csharp ruby php bash kotlin solidity")

# Nodes that are taken whole: the space between their children is text.
_LITERAL = re.compile(r"string|heredoc|nowdoc|regex|char|symbol$|subshell$")
_NOT_LITERALS = set_of("concatenated_string chained_string string_array")
_OTHER_LITERALS = set_of(
    "expansion template_literal_type shell_command_expression text text_interpolation"
)
_JSX_TEXT = set_of("jsx_text html_character_reference comment")

# Space that has a meaning, or whose lack has, though no tree shows it. A token is marked with the
# patterns that end where it starts.
_SPACING = {
    rb"\A(?=#!|<\?)": _LANGUAGES,
    rb"\A(.*\n)?[ \t]*(?=#.*coding[:=])": set_of("python ruby"),
    # A line break that ends a statement. The keyword has the mark, as a parenthesis may be dropped.
    rb"\b(?=(return|yield|throw|break|continue|async|using|accessor|abstract|interface)"
    rb"([ \t]|/\*.*?\*/)*+[;\n][\s;]*+[^]}),])|\n[ \t]*(?==>)": _SCRIPTS,
    rb"\*/[ \t]*\n\s*": set_of("go kotlin c cpp"),  # a comment hides it from the patterns below
    rb"\b(return|break|continue)(@\w+)?[ \t]*\n\s*+(?!})"
    rb"|[^\s(,[{=][ \t]*\n\s*(?=[-+*/%<>=!([{:]|\.\.|i[ns]\b)": {"kotlin"},
    rb"[^\s,{][ \t]*\n\s*(?=[{)])": {"go"},
    rb"[^\s|&;(){\\](?<!\bthen)(?<!\bdo)(?<!\belse)[ \t]*\n\s*": {"bash"},
    rb"\n[ \t]*(?=&&|\|\|)": {"ruby"},
    # Where a directive starts and ends.
    rb"(?m)^[ \t]*(?=#)": set_of("c cpp csharp"),
    rb"(?<!\S)#(\\\n|.)*\s*": set_of("c cpp csharp"),
    rb'(?m)^(?=//(go:|line |export ))|\S[ \t]*\n[ \t]*\n\s*(?=package\b|(import\s*)?"C")': {"go"},
    # Tokens that are one thing together and another apart.
    rb"(?<=[^\s;|&()<>])(\\\n)*(?=[^\s;|&()<>])|\S(?=[<>]\()|}(?=[<>])|!(?=\()": {"bash"},
    rb"[\w?!][ \t]+(?=[-+*&%/<?:]++[^\s=])|\b(not|defined\?)(?=\()|(?m:^)(?==begin)": {"ruby"},
    rb"<(?=-|!--)": _SCRIPTS | set_of("go rust"),
    rb"\w(?=\\)|(?=\?>[ \t])": {"php"},
    rb"@[\w.:]+(?=\()": {"kotlin"},
    rb"\?(?=\[)": {"csharp"},
}

# A last comma never matters in these. Elsewhere it does if it is the only one: `(a,)`, `x[a,]`.
_LISTS = set_of(
    "argument_list arguments parameters parameter_list formal_parameters list array object set"
    " dictionary import_from_statement named_imports export_clause object_pattern array_pattern"
    " enum_body literal_value field_declaration_list field_initializer_list enum_variant_list"
    " initializer_list enumerator_list use_list array_expression value_arguments"
    " array_creation_expression"
)
# Parentheses around a whole child of these mean nothing. Around an operand they stay, since a
# grammar's precedence may not be the language's.
_STATEMENT_LIKE = set_of(
    "assignment augmented_assignment return_statement if_statement elif_clause while_statement"
    " for_statement for_in_statement assert_statement raise_statement throw_statement"
    " argument_list arguments keyword_argument default_parameter typed_default_parameter pair"
    " list array set tuple expression_list variable_declarator assignment_expression"
    " augmented_assignment_expression arrow_function jsx_expression parenthesized_expression"
    " list_comprehension set_comprehension generator_expression public_field_definition"
    " field_definition type"
)
_NEEDS_PARENTHESES = set_of("sequence_expression named_expression yield list_splat")
_PYTHON_TUPLES = {"tuple": "expression_list", "tuple_pattern": "pattern_list"}
_PYTHON_WRAPPED = set_of("import_from_statement with_clause")
_MEMBER_LISTS = set_of("object_type interface_body")
_BLOCKS = set_of("program statement_block class_body")
_QUOTED = re.compile(rb"(\w*)('''|\"\"\"|'|\")(.*)\2", re.DOTALL)
_NOT_WORDS = b" \t\r\n\f\\()'\",;|"


class _Token(NamedTuple):
    text: bytes
    within: int  # a hash of the types of the nodes around it
    shared: int  # how many of those nodes are also around the token before it
    first_line: int
    last_line: int


_DOUBT, _COMMENT = -1, -2  # in place of `within`


def words(lines: Sequence[bytes]) -> bytes:
    """What no formatter changes. Comparing this first spares most texts the parsing."""
    return b"".join(lines).translate(None, _NOT_WORDS).lower()


class Tokens:
    """A file's tokens. It is parsed when they are first needed."""

    def __init__(self, path: str, lines: list[bytes]) -> None:
        self._path, self._lines = path, lines

    @cached_property
    def _all(self) -> list[_Token]:
        from auwai.indexer.parsing import parse

        language, source = dialect_of(self._path, self._lines), b"\n".join(self._lines)
        tree = parse(SYNTAXES[language].grammar, source) if language in _LANGUAGES else None
        return list(_tokens(tree.root_node, source, language)) if tree else []

    @cached_property
    def _compiles(self) -> bool:
        """Python's grammar overlooks a wrong indent, and a line that ends too soon."""
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            if dialect_of(self._path, self._lines) == "python":
                with warnings.catch_warnings(action="ignore"):
                    return bool(ast.parse(b"\n".join(self._lines)))
        return False

    def _on(self, first: int, last: int) -> range:
        start = bisect_left(self._all, first, key=lambda token: token.last_line)
        return range(start, bisect_right(self._all, last, key=lambda token: token.first_line))

    def shape(self, first: int, last: int) -> list[object] | None:
        """Equal for lines that differ only in layout; None if that cannot be told."""
        on = self._on(first, last)
        tokens = self._all[on.start : on.stop]
        if not tokens or any(token.within == _DOUBT for token in tokens):
            return None
        if any(b"\r" in line for line in self._lines[first - 1 : last]):
            return None  # a lone one ends a line for most languages, but not for their grammars
        # New indentation here can draw the code below into a block, or let it out.
        following = (self._all[n] for n in range(on.stop, len(self._all)))
        below = next((token.shared for token in following if token.within != _COMMENT), 1)
        return [*(token[:3] for token in tokens), below, self._compiles]

    def follow(self, line: int, first: int, into: "Tokens", its_first: int) -> int:
        """Where a line went, of a text that starts at `first` here and at `its_first` there."""
        ours = self._on(line, line).start
        position = into._on(its_first, its_first).start + ours - self._on(first, first).start
        if ours >= len(self._all) or position >= len(into._all):
            return its_first
        inside = line - self._all[ours].first_line  # a long string, say
        return into._all[position].first_line + max(inside, 0)


def _tokens(root: "Node", source: bytes, language: str) -> Iterator[_Token]:
    pending: list[tuple[Node | _Token, int, int]] = [(root, 1, 0)]
    shared, marks = 1, _spacing(source, language)
    while pending:
        node, depth, within = pending.pop()
        if isinstance(node, _Token):
            yield node._replace(shared=min(shared, depth))
            shared = depth
            continue
        kind, mark = node.type, marks[node.start_byte]
        lines = node.start_point[0] + 1, node.end_point[0] + bool(node.end_point[1])
        if "comment" in kind and node.is_named:
            text = source[node.start_byte : node.end_byte]
            if not re.search(rb"\\\s*\n|\n=end", text):  # there an indent can move the end
                text = b"\n".join(map(bytes.strip, text.split(b"\n")))
            yield _Token(mark + text.strip(), _COMMENT, 0, *lines)
            continue
        shared = min(shared, depth)
        if node.is_error or node.is_missing or _is_misread(node, kind):
            yield _Token(b"", _DOUBT, 0, lines[0], max(lines))
        elif not node.child_count or _is_literal(kind, language):
            text = source[node.start_byte : node.end_byte]
            if kind == "string" and language in _LOOSE:
                text = _unquoted(node, text)
            elif kind == "preproc_arg" and b'"' not in text:
                text = re.sub(rb"(?<=\S)[ \t]+\\\n[ \t]*", b" ", text)
            if text and kind != "line_continuation" and (node.is_named or text.strip()):
                yield _Token(mark + text, hash((within, kind)), shared, lines[0], max(lines))
                shared = depth
        else:
            children = node.children
            if kind == "jsx_element":  # its text is taken from the gaps
                children = [child for child in children if child.type not in _JSX_TEXT]
            dropped = _meaningless(node, children, language)
            if not (language in _LOOSE and _is_transparent(node, dropped)):
                kind = _PYTHON_TUPLES.get(kind, kind) if dropped and language == "python" else kind
                depth, within = depth + (node is not root), hash((within, kind))
            parts = _with_gaps(node, children, dropped, source, within)
            pending += ((part, depth, within) for part in reversed(list(parts)))


def _is_literal(kind: str, language: str) -> bool:
    if kind in _NOT_LITERALS or (language, kind) == ("bash", "subshell"):
        return False
    return kind in _OTHER_LITERALS or bool(_LITERAL.search(kind))


def _is_misread(node: "Node", kind: str) -> bool:
    """Python's grammar joins `(a, b),` and `c = d` on the next line into one assignment."""
    return kind == "pattern_list" and node.start_point[0] != node.end_point[0]


def _spacing(source: bytes, language: str) -> defaultdict[int, bytes]:
    """The marks, by offset."""
    marks: defaultdict[int, bytes] = defaultdict(bytes)
    for number, (pattern, languages) in enumerate(_SPACING.items()):
        for match in re.finditer(pattern, source) if language in languages else ():
            marks[match.end()] += b"\0%c" % number
    return marks


def _with_gaps(
    node: "Node", children: list["Node"], dropped: set[int], source: bytes, within: int
) -> Iterator["Node | _Token"]:
    """A grammar may leave text between a node's children."""
    at, row = node.start_byte, node.start_point[0]
    for position, child in enumerate([*children, None]):
        end = child.start_byte if child else node.end_byte
        end_row = (child.start_point if child else node.end_point)[0]
        text, is_jsx = source[at:end], node.type == "jsx_element"
        if is_jsx:  # space around a line break is one space inside a text, and none at its ends
            text = b" ".join(filter(None, re.split(rb"(?<![ \t])[ \t]*\n[ \t\n]*", text)))
        if text if is_jsx else text.replace(b"\\\n", b"").strip():
            yield _Token(text, within, 0, row + 1, end_row + 1)
        if child:
            at, row = child.end_byte, child.end_point[0]
            if position not in dropped:
                yield child


def _unquoted(node: "Node", text: bytes) -> bytes:
    if not (quoted := _QUOTED.fullmatch(text)):
        return text
    prefix, body = quoted[1].lower(), quoted[3]
    if b"r" not in prefix and not (node.parent and node.parent.type == "jsx_attribute"):
        body = re.sub(rb"\\(['\"])|(\\.)", rb"\1\2", body)
    return prefix + b'"' + body


def _meaningless(node: "Node", children: list["Node"], language: str) -> set[int]:
    """The positions of the children that a formatter may add or drop."""
    kind = node.type
    types = {n: child.type for n, child in enumerate(children) if not child.is_extra}
    marks = list(types.values())
    if kind.startswith("token_") or kind == "preproc_params":
        return set()  # a macro may tell anything apart
    dropped = set()
    closed = marks[-1:] in ([")"], ["]"], ["}"], [">"])
    last = len(marks) - 1 - closed
    is_trailing = last > 0 and marks[last] == "," and marks[last - 1] not in (",", "[", "(")
    if is_trailing and (kind in _LISTS or marks.count(",") > 1):
        dropped.add(list(types)[last])
    if language not in _LOOSE:
        return dropped
    spare = set()
    if _has_spare_parentheses(node, marks, language):
        spare |= {"(", ")"}
    if kind not in ("for_statement", "empty_statement"):
        spare.add(";")
    if kind in _BLOCKS and not _may_hide_directive(children):
        spare.add("empty_statement")
    if kind in _MEMBER_LISTS:
        spare.add(",")
    if kind == "union_type" and marks[:1] == ["|"]:
        spare.add("|")
    return dropped | {n for n, mark in types.items() if mark in spare}


def _may_hide_directive(statements: list["Node"]) -> bool:
    """After an empty statement, "use strict" is only a string."""
    return any(
        one.type == "empty_statement" and (other.text or b"").startswith((b"'", b'"'))
        for one, other in pairwise(statements)
    )


def _has_spare_parentheses(node: "Node", marks: list[str], language: str) -> bool:
    kind = node.type
    if kind == "parenthesized_expression":
        outer = node.parent.type if node.parent else ""
        return outer in _STATEMENT_LIKE and _NEEDS_PARENTHESES.isdisjoint(marks)
    if language == "python":
        return kind in _PYTHON_WRAPPED or (kind in _PYTHON_TUPLES and "," in marks)
    is_arrow = kind == "formal_parameters" and node.parent and node.parent.type == "arrow_function"
    return bool(is_arrow) and len(marks) - marks.count(",") == 3


def _is_transparent(node: "Node", dropped: set[int]) -> bool:
    """Whether it would not be there without the punctuation that was dropped."""
    kind = node.type
    if kind in ("parenthesized_expression", "union_type", "formal_parameters"):
        return 0 in dropped
    return kind == "required_parameter" and node.child_count == 1
