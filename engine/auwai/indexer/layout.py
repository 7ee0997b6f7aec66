"""Telling whether a formatter could have turned one text into another.

Two texts differ only in layout if their syntax trees, strings and comments are the same, but for
the punctuation that formatters add and drop. In doubt, the answer is no.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from auwai.indexer.chunker import dialect_of
from auwai.indexer.languages import SYNTAXES

if TYPE_CHECKING:
    from tree_sitter import Node


VERSION = 1  # raise it when an answer changes: ledgers keep the answers


def _set_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SCRIPTS = _set_of("javascript typescript tsx")
# Only in these is it settled which quotes, parentheses and semicolons mean nothing.
_LOOSE = _SCRIPTS | {"python"}
_LANGUAGES = _LOOSE | _set_of("go rust java c cpp csharp ruby php bash kotlin solidity")

# Nodes that are taken whole: the space between their children is text.
_LITERAL = re.compile(r"(?<!concatenated_)string|heredoc|nowdoc|regex|char|symbol$|subshell$")
_OTHER_LITERALS = _set_of(
    "expansion template_literal_type shell_command_expression text text_interpolation"
)
_SHELL_SEPARATORS = b" \t\n;|&()<>"

# A last comma never matters in these. Elsewhere it does if it is the only one: `(a,)`, `x[a,]`.
_LISTS = _set_of(
    "argument_list arguments parameters parameter_list formal_parameters list array object set"
    " dictionary import_from_statement named_imports export_clause object_pattern array_pattern"
    " enum_body literal_value field_declaration_list field_initializer_list enum_variant_list"
    " initializer_list enumerator_list use_list array_expression value_arguments"
    " array_creation_expression"
)
# Parentheses around a whole child of these mean nothing. Around an operand they stay, since a
# grammar's precedence may not be the language's.
_STATEMENT_LIKE = _set_of(
    "assignment augmented_assignment return_statement if_statement elif_clause while_statement"
    " for_statement for_in_statement assert_statement raise_statement throw_statement"
    " argument_list arguments keyword_argument default_parameter typed_default_parameter pair"
    " list array set tuple expression_list variable_declarator assignment_expression"
    " augmented_assignment_expression arrow_function jsx_expression parenthesized_expression"
    " list_comprehension set_comprehension generator_expression public_field_definition"
    " field_definition type"
)
_NEEDS_PARENTHESES = _set_of("sequence_expression named_expression yield list_splat")
_PYTHON_TUPLES = {"tuple": "expression_list", "tuple_pattern": "pattern_list"}
_PYTHON_WRAPPED = _set_of("import_from_statement with_clause")
_MEMBER_LISTS = _set_of("object_type interface_body")
_BLOCKS = _set_of("program statement_block class_body")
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
        return [*(token[:3] for token in tokens), below]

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
    shared = 1
    while pending:
        node, depth, within = pending.pop()
        if isinstance(node, _Token):
            yield node._replace(shared=min(shared, depth))
            shared = depth
            continue
        kind, text = node.type, b""
        lines = node.start_point[0] + 1, node.end_point[0] + bool(node.end_point[1])
        if "comment" in kind and node.is_named:
            text = b"\n".join(
                map(bytes.strip, source[node.start_byte : node.end_byte].split(b"\n"))
            )
            yield _Token(_contact(node, source, language) + text.strip(), _COMMENT, 0, *lines)
            continue
        shared = min(shared, depth)
        if node.is_error or node.is_missing or _is_misread(node, kind):
            yield _Token(b"", _DOUBT, 0, lines[0], max(lines))
        elif not node.child_count or kind in _OTHER_LITERALS or _LITERAL.search(kind):
            text = source[node.start_byte : node.end_byte]
            if kind == "string" and language in _LOOSE:
                text = _unquoted(node, text)
            if text and kind != "line_continuation" and (node.is_named or text.strip()):
                text = _contact(node, source, language) + text
                yield _Token(text, hash((within, kind)), shared, lines[0], max(lines))
                shared = depth
        else:
            children = node.children
            dropped = _meaningless(node, children, language)
            if not (language in _LOOSE and _is_transparent(node, dropped)):
                kind = _PYTHON_TUPLES.get(kind, kind) if dropped and language == "python" else kind
                depth, within = depth + (node is not root), hash((within, kind))
            parts = _with_gaps(node, children, dropped, source, within)
            pending += ((part, depth, within) for part in reversed(list(parts)))


def _is_misread(node: "Node", kind: str) -> bool:
    """Python's grammar joins `(a, b),` and `c = d` on the next line into one assignment."""
    return kind == "pattern_list" and node.start_point[0] != node.end_point[0]


def _contact(node: "Node", source: bytes, language: str) -> bytes:
    """A mark for a token that touches what is before it, where that matters and no tree shows it:
    `#!` and `<?php` at the start of a file, and the parts of a shell's word."""
    at = node.start_byte
    if not at:
        return b"\0" * source.startswith((b"#!", b"<?"))
    if language != "bash" or source[at : at + 1] in _SHELL_SEPARATORS:
        return b""
    while source.endswith(b"\\\n", 0, at):
        at -= 2
    return b"\0" * (source[at - 1 : at] not in _SHELL_SEPARATORS)


def _with_gaps(
    node: "Node", children: list["Node"], dropped: set[int], source: bytes, within: int
) -> Iterator["Node | _Token"]:
    """A grammar may leave text between a node's children."""
    at, row = node.start_byte, node.start_point[0]
    for position, child in enumerate([*children, None]):
        end, end_row = (
            (child.start_byte, child.start_point[0])
            if child
            else (node.end_byte, node.end_point[0])
        )
        if source[at:end].replace(b"\\\n", b"").strip():
            yield _Token(source[at:end], within, 0, row + 1, end_row + 1)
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
