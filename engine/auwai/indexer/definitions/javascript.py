"""Definitions in JavaScript and TypeScript."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from auwai.indexer.definitions import SUITES, TESTS, Definition, Rule, field, is_multiline, title_of

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = {"arrow_function", "function_expression", "generator_function"}
_CASTS = {"parenthesized_expression", "as_expression", "satisfies_expression"}
_TEST_MODIFIERS = {"only", "skip", "each", "for", "concurrent", "serial", "failing", "skipIf"}


def binding(name_field: str, value_field: str) -> Rule:
    """A name given to a value: a variable, a class field, an object's key, an assignment."""

    def rule(node: Node) -> Definition | None:
        value, target = node.child_by_field_name(value_field), node.child_by_field_name(name_field)
        if not value or not target or target.type in ("object_pattern", "array_pattern"):
            return None
        while value.type == "assignment_expression":
            value = value.child_by_field_name("right") or value.children[0]
        written = title_of(target)
        name = re.sub(r"^(module\.)?exports\b\.?|^this\.|\.prototype\b", "", written)
        found = _value(value, name)
        if found and found.kind == "function" and ".prototype." in written:
            return replace(found, kind="method")
        return found

    return rule


def default_export(node: Node) -> Definition | None:
    return _value(node, "")


def component(node: Node) -> Definition | None:
    """Vue's `export default {...}`, bare or passed to a call."""
    if node.type == "call_expression":
        exported = node.parent and node.parent.type == "export_statement"
        options = [each for each in _arguments(node) if exported and each.type == "object"]
        return Definition("", "", options[0]) if options else call_statement(node)
    return Definition("", "", node)


def _value(value: Node, name: str) -> Definition | None:
    value = _uncast(value)
    if value.type in _FUNCTIONS:
        return Definition(name or field(value, "name") or "default", "function")
    if value.type == "class":
        return Definition(name or field(value, "name") or "default", "class", value)
    if value.type == "object":
        methods = any(_is_method(member) for member in value.named_children)
        return Definition(name, "object" if name else "", value) if methods else None
    if value.type == "call_expression" and name:
        if body := _immediate_body(value):
            return Definition(name, "namespace", body)
        if _callback(value) and is_multiline(value):
            return Definition(name, "function")
    return None


def _is_method(member: Node) -> bool:
    value = member.child_by_field_name("value")
    return member.type == "method_definition" or bool(
        value and value.type in _FUNCTIONS and _block(value)
    )


def _uncast(node: Node) -> Node:
    while node.type in _CASTS and node.named_child_count:
        node = next((child for child in node.named_children if not child.is_extra), node.child(0))
    return node


def _block(function: Node) -> Node | None:
    body = function.child_by_field_name("body")
    return body if body and body.type == "statement_block" else None


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [node for node in arguments.named_children if not node.is_extra] if arguments else []


def _callback(call: Node, depth: int = 3) -> Node | None:
    """The function passed to a call, also through wrappers as in `memo(forwardRef(f))`."""
    for argument in reversed(_arguments(call)):
        if argument.type in _FUNCTIONS:
            return argument
        nested = depth and argument.type == "call_expression"
        if nested and (callback := _callback(argument, depth - 1)):
            return callback
    return None


def _immediate_body(call: Node) -> Node | None:
    """The body of `(function () {...})()`; of the factory, if one is passed to it."""
    callee = _uncast(call.child_by_field_name("function") or call)
    if callee.type == "member_expression" and field(callee, "property") in ("call", "apply"):
        callee = _uncast(callee.child_by_field_name("object") or callee)
    if callee.type not in _FUNCTIONS:
        return None
    passed = [node for node in map(_uncast, _arguments(call)) if node.type in _FUNCTIONS]
    return _block(max([callee, *passed], key=lambda node: node.end_byte - node.start_byte))


def call_statement(node: Node) -> Definition | None:
    """A call that stands as a statement: a test, a suite, a route, or a module's wrapper."""
    if body := _immediate_body(node):
        return Definition("", "", body)
    callback = _callback(node)
    if not callback:
        return None
    callee = field(node, "function")
    words = re.split(r"[^\w$.]", callee)[0].split(".")
    first = _arguments(node)[0]
    titled = first.type in ("string", "template_string")
    verb = ".".join(word for word in words if word not in _TEST_MODIFIERS).removeprefix("test.")
    if first != callback and verb in SUITES:
        return Definition(title_of(first), "suite", _block(callback))
    if first != callback and verb in TESTS:
        return Definition(title_of(first), "test")
    if titled and ".".join(words) == callee and callee != "define":
        return Definition(f"{callee}({title_of(first)})", "function")
    return Definition("", "", _block(callback))
