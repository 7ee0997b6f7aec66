"""Prints what jedi takes each call under the current folder to be: see `benchmarks/calls.py`."""

import ast
import json
from pathlib import Path

import jedi

ROOT = Path.cwd()
PROJECT = jedi.Project(ROOT)

for file in sorted(ROOT.rglob("*.py")):
    source = file.read_text()
    script, lines = jedi.Script(source, path=file, project=PROJECT), source.split("\n")
    for node in ast.walk(ast.parse(source)):
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute)):
            continue
        line, name = node.func.end_lineno, getattr(node.func, "attr", None) or node.func.id
        column = len(lines[line - 1].encode()[: node.func.end_col_offset].decode()) - len(name)
        found = script.goto(line, column, follow_imports=True)
        if not any(each.type in ("function", "class") for each in found):
            found = script.infer(line, column)  # of a variable, what it holds
        found = [each for each in found if each.type in ("function", "class")]
        inside = [
            [each.module_path.relative_to(ROOT).as_posix(), each.line, each.name]
            for each in found
            if each.module_path and each.module_path.is_relative_to(ROOT)
        ]
        if found:
            print(json.dumps([file.relative_to(ROOT).as_posix(), line, column + 1, inside]))
