"""Where each definition of a parsed file starts and ends."""

from tree_sitter import Node

from auwai.indexer.definitions import Definition, last_row
from auwai.indexer.languages import SYNTAXES, Syntax
from auwai.indexer.parsing import parse

# From this row on, until the next mark: (row, symbol, kind). Rows count from 0.
Mark = tuple[int, str, str]

_DEEPEST = 12
_WITHOUT_METHODS = {"code", "namespace", "suite"}


def outline(language: str, lines: list[bytes]) -> list[Mark]:
    """Marks in order of row, the first at row 0."""
    syntax = SYNTAXES[language]
    source = b"\n".join(lines)
    marks = [(0, "", "code")]
    if any(sign in source for sign in syntax.signs):
        tree = parse(syntax.grammar, syntax.mask(source))
        if not tree:
            return [(0, "", "text")]
        _mark_members(syntax, lines, tree.root_node, marks, 0, 0)
    return marks


def _mark_members(
    syntax: Syntax, lines: list[bytes], parent: Node, marks: list[Mark], free: int, depth: int
) -> int:
    """Mark the definitions in `parent` from row `free` on; return the next free row."""
    if depth > _DEEPEST:
        return free
    _, outer, outer_kind = marks[-1]
    nodes, candidates = _members(syntax, parent)
    for index in candidates:
        node = nodes[index]
        found = _definition(syntax, node)
        if not found:
            continue
        row, last = (found.first or node).start_point[0], last_row(node)
        if syntax.swallows_comments:
            last = _ending(node)[0]
        # A line has one owner: the first definition that reaches it.
        if last < free:
            continue
        if found.name:
            start = max(free, _leading_row(syntax, lines, nodes, index, row))
            is_method = found.kind == "function" and outer_kind not in _WITHOUT_METHODS
            symbol = f"{outer}.{found.name}" if outer else found.name
            mark = (start, symbol, "method" if is_method else found.kind)
            if syntax.has_clauses and not found.members and _continues(lines, marks, mark):
                marks.pop()
            else:
                marks.append(mark)
        if found.members:
            inside = max(free, found.members.start_point[0] + 1)
            free = _mark_members(syntax, lines, found.members, marks, inside, depth + 1)
        if not found.name:
            continue
        end = _true_end(lines, max(row, free), last) if node.has_error else last
        free = end + 1
        marks.append((free, outer, outer_kind))
        if end < last and (rest := _reparsed(syntax, b"\n".join(lines[free : last + 1]), free)):
            # Halving the depth that is left bounds the work on a file full of such errors.
            free = _mark_members(syntax, lines, rest, marks, free, (depth + _DEEPEST) // 2 + 1)
    return free


def _continues(lines: list[bytes], marks: list[Mark], mark: Mark) -> bool:
    """Whether a definition of the same name and kind ends just above this one."""
    same = len(marks) > 1 and marks[-2][1:] == mark[1:]
    return same and not b"".join(lines[marks[-1][0] : mark[0]]).strip()


def _ending(node: Node) -> tuple[int, list[Node]]:
    """The last row of a node's code, and the comments in it that come after."""
    comments: list[Node] = []
    while children := list(node.children):
        while len(children) > 1 and children[-1].type.endswith("comment"):
            comments.append(children.pop())
        node = children[-1]
    return last_row(node), comments[::-1]


def _true_end(lines: list[bytes], row: int, last: int) -> int:
    """After a syntax error a definition may swallow the next. A bare `}` tells where it ended."""
    try:
        return lines.index(b"}", row, last)
    except ValueError:
        return last


def _reparsed(syntax: Syntax, text: bytes, row: int) -> Node | None:
    tree = parse(syntax.grammar, text)
    return tree.root_node_with_offset(0, (row, 0)) if tree else None


def _members(syntax: Syntax, parent: Node) -> tuple[list[Node], list[int]]:
    """The children of `parent`, each block replaced by its own, and which may be definitions."""
    if parent.type == "token_tree":
        # Rust leaves a macro's arguments unparsed, though they are often plain items.
        items = _reparsed(syntax, (parent.text or b"")[1:-1], parent.start_point[0])
        if not items or items.has_error:
            return [], []
        parent = items
    members: list[Node] = []
    candidates = []
    pending = [iter(parent.named_children)]
    while pending:
        for node in pending[-1]:
            kind = node.type
            is_wrapper = kind in syntax.wrappers
            if kind in syntax.blocks or kind == "ERROR" or (is_wrapper and _is_group(node)):
                pending.append(iter(node.named_children))
                break
            if is_wrapper or kind in syntax.definitions:
                candidates.append(len(members))
            members.append(node)
            if syntax.swallows_comments:
                members += _ending(node)[1]
        else:
            pending.pop()
    return members, candidates


def _is_group(wrapper: Node) -> bool:
    """As in `type (A int; B int)` or `var a = 1, b = 2`: each part stands for itself."""
    if wrapper.named_child_count < 2:
        return False
    parts = [child.type for child in wrapper.named_children if not child.is_extra]
    return len(parts) > 1 and parts[0] in ("variable_declarator", "type_spec", "type_alias")


def _definition(syntax: Syntax, node: Node) -> Definition | None:
    while node.type in syntax.wrappers:
        inner = [child for child in node.named_children if not child.is_extra]
        if not inner:
            return None
        node = inner[-1]
    rule = syntax.definitions.get(node.type)
    return rule(node) if rule else None


def _leading_row(
    syntax: Syntax, lines: list[bytes], nodes: list[Node], index: int, row: int
) -> int:
    """The first row of the definition's attributes, and of the comments directly above."""
    for before in range(index - 1, -1, -1):
        node = nodes[before]
        if node.type in syntax.attributes and syntax.is_attribute(node):
            index, row = before, node.start_point[0]
        elif node.type not in syntax.leading:
            break
    start = own = row
    for before in range(index - 1, -1, -1):
        node = nodes[before]
        first, column = node.start_point
        if first >= start:
            continue
        # A doc comment may stand one line apart, unless it heads the file.
        apart = first > 0 and row == start == own and lines[first].lstrip().startswith(b"/**")
        if node.type not in syntax.leading or last_row(node) < row - 1 - apart:
            break
        row = first
        if not lines[first][:column].strip():
            start = first
    return start
