"""Definitions in the languages that need only a rule or two."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from auwai.indexer.definitions import (
    LONGEST_NAME,
    SUITES,
    TESTS,
    Definition,
    dotted,
    field,
    is_multiline,
    name_of,
    title_of,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_ELIXIR_MODULES = {"defmodule", "defprotocol", "defimpl"}
_ELIXIR_FUNCTIONS = {"def", "defp", "defmacro", "defmacrop", "defguard", "defguardp", "defdelegate"}
_ELIXIR_ATTRIBUTES = r"@(doc|spec|impl|deprecated|tag|decorate)\b|(attr|slot)\b"
_ZIG_TYPES = {f"{kind}_declaration": kind for kind in ("struct", "enum", "union", "opaque")}


def go_method(node: Node) -> Definition:
    receiver = re.search(r"(\w+) ?(\[.*\])?[ ,)]*$", field(node, "receiver"))
    name = field(node, "name")
    return Definition(f"{receiver[1]}.{name}" if receiver else name, "method")


def go_type(node: Node) -> Definition:
    value = node.child_by_field_name("type")
    kinds = {"struct_type": "struct", "interface_type": "interface"}
    return Definition(field(node, "name"), kinds.get(value.type if value else "", "type"))


def rust_impl(node: Node) -> Definition:
    target = node.child_by_field_name("type")
    while target and (inner := target.child_by_field_name("type")):
        target = inner
    return Definition(dotted(name_of(target)).rpartition(".")[2], "impl", node)


def rust_macro(node: Node) -> Definition | None:
    tokens = node.child(node.child_count - 1)
    return Definition("", "", tokens) if tokens.type == "token_tree" else None


def csharp_operator(node: Node) -> Definition:
    return Definition(f"operator {field(node, 'operator') or field(node, 'type')}", "function")


def csharp_destructor(node: Node) -> Definition:
    return Definition("~" + field(node, "name"), "function")


def kotlin_class(node: Node) -> Definition:
    interface = any(child.type == "interface" for child in node.children)
    return Definition(field(node, "name"), "interface" if interface else "class", node)


def kotlin_property(node: Node) -> Definition | None:
    parts = {child.type: child for child in node.named_children}
    if "variable_declaration" in parts and ("getter" in parts or "setter" in parts):
        return Definition(name_of(parts["variable_declaration"].child(0)), "property")
    return None


def ruby_call(node: Node) -> Definition | None:
    """`private def a`, and blocks such as `describe "a" do`."""
    first = _first(node.child_by_field_name("arguments"))
    if first and first.type in ("method", "singleton_method"):
        return Definition(field(first, "name"), "function")
    block = node.child_by_field_name("block")
    if not block:
        return None
    method = field(node, "method")
    if first and method in SUITES:
        return Definition(title_of(first), "suite", block)
    if first and method in TESTS:
        return Definition(title_of(first), "test")
    return Definition("", "", block)


def ruby_assignment(node: Node) -> Definition | None:
    """`Point = Struct.new(:x) do ... end`."""
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    if left and left.type == "constant" and right and (block := right.child_by_field_name("block")):
        is_class = field(right, "receiver") in ("Struct", "Class", "Data", "Module")
        return Definition(name_of(left), "class", block) if is_class else None
    return None


def _child(node: Node | None, *types: str) -> Node | None:
    """For grammars that give their nodes no field names."""
    children = node.named_children if node else []
    return next((each for each in children if each.type in types), None)


def _first(arguments: Node | None) -> Node | None:
    return arguments.named_child(0) if arguments and arguments.named_child_count else None


def _suite_or_test(verb: str, title: Node | None, body: Node | None) -> Definition | None:
    if title and title.type == "string" and body:
        if verb in SUITES:
            return Definition(title_of(title), "suite", body)
        if verb in TESTS:
            return Definition(title_of(title), "test")
    return None


def solidity_fallback(node: Node) -> Definition:
    return Definition("receive" if node.children[0].type == "receive" else "fallback", "function")


def swift_type(node: Node) -> Definition:
    """A class, struct, enum, actor or extension."""
    return Definition(dotted(field(node, "name")), field(node, "declaration_kind"), node)


def swift_property(node: Node) -> Definition | None:
    """One that runs code: it is computed, observed, or set by calling a closure."""
    value = node.child_by_field_name("value")
    if _child(node, "computed_property", "willset_didset_block") or _child(value, "lambda_literal"):
        return Definition(field(node, "name"), "property")
    return None


def scala_value(node: Node) -> Definition:
    return Definition(field(node, "pattern"), "property")


def scala_given(node: Node) -> Definition:
    return Definition(field(node, "name") or field(node, "return_type"), "object", node)


def scala_call(node: Node) -> Definition | None:
    """`test("a") {...}`."""
    head = node.child_by_field_name("function")
    title = _child(_child(head, "arguments"), "string")
    body = node.child_by_field_name("arguments")
    return _suite_or_test(field(head, "function"), title, body) if head else None


def lua_function(node: Node) -> Definition:
    name = field(node, "name")
    return Definition(name.replace(":", "."), "method" if ":" in name else "function")


def lua_binding(node: Node) -> Definition | None:
    """A function, or a table with functions in it, that is assigned, returned or in a table."""
    target = _child(node, "variable_list") or node
    values = _child(node, "expression_list") or node
    name, value = target.child_by_field_name("name"), values.child_by_field_name("value")
    if node.type == "return_statement":
        value = _child(values, "table_constructor")
    if value and value.type == "function_definition" and name:
        return Definition(title_of(name), "function")
    if value and value.type == "table_constructor":
        functions = (_child(each, "function_definition") for each in value.named_children)
        if any(function and is_multiline(function) for function in functions):
            return Definition(title_of(name) if name else "", "object", value)
    return None


def lua_call(node: Node) -> Definition | None:
    """`describe("a", function() ... end)`."""
    arguments = node.child_by_field_name("arguments")
    title, body = _child(arguments, "string"), _child(arguments, "function_definition")
    return _suite_or_test(field(node, "name"), title, body)


def elixir_call(node: Node) -> Definition | None:
    """In Elixir every definition is a call."""
    verb = field(node, "target")
    first, body = _first(_child(node, "arguments")), _child(node, "do_block")
    if first and verb in _ELIXIR_MODULES:
        return Definition(name_of(first), "namespace", body)
    if first and verb in _ELIXIR_FUNCTIONS:
        if field(first, "operator") == "when":
            first = first.child_by_field_name("left") or first
        name = field(first, "operator") or field(first, "target") or name_of(first)
        return Definition(name, "macro" if "macro" in verb else "function")
    return _suite_or_test(verb, first, body) or (Definition("", "", body) if body else None)


def is_elixir_attribute(node: Node) -> bool:
    """Whether it is about the next function, as `@doc` is and `@moduledoc` is not."""
    return bool(re.match(_ELIXIR_ATTRIBUTES, name_of(node)))


def zig_type(node: Node) -> Definition | None:
    value = _child(node, *_ZIG_TYPES)
    name = name_of(_child(node, "identifier"))
    return Definition(name, _ZIG_TYPES[value.type], value) if value else None


def zig_function(node: Node) -> Definition:
    """A generic type is a function that returns it."""
    if field(node, "type") == "type" and (body := node.child_by_field_name("body")):
        for statement in body.named_children:
            if value := _child(_child(statement, "return_expression"), *_ZIG_TYPES):
                return Definition(field(node, "name"), _ZIG_TYPES[value.type], value)
    return Definition(field(node, "name"), "function")


def zig_test(node: Node) -> Definition:
    """A test often has the name of the function that it tests."""
    title = _child(node, "string", "identifier")
    return Definition(f"test {title_of(title)}" if title else "test", "test")


def hcl_block(node: Node) -> Definition:
    words = (each for each in node.named_children if each.type in ("identifier", "string_lit"))
    return Definition(".".join(map(title_of, words))[:LONGEST_NAME], "block")


def hcl_attribute(node: Node) -> Definition:
    return Definition(name_of(_child(node, "identifier")), "property")
