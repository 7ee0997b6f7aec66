"""Ruff numbers a notebook's lines as if its cells of Python were joined into one file."""

import json
import re
from collections.abc import Iterator

from auwai.formats import notebook, source
from auwai.formats.fields import Fields

# IPython's magics. Other cell magics than these make a cell something else than Python.
_RUNS_PYTHON = re.compile(r"%%(capture|debug|ipytest|prun|pypy|python3?|time|timeit)\b")
# So does a line magic without its "%", at the start of the cell.
_BARE_MAGIC = re.compile(
    r"""\s*(alias(_magic)?|auto(await|call|magic)|bookmark|cd|code_wrap|colors|conda|config|debug
    |dhist|dirs|doctest_mode|edit|env|gui|history|killbgscripts|load(_ext|py)?
    |log(off|on|start|state|stop)|lsmagic|macro|magic|(micro)?mamba|matplotlib|notebook|page
    |pastebin|pdb|pdef|pdoc|pfile|pinfo2?|pip|popd|pprint|precision|prun|psearch|psource|pushd|pwd
    |pycat|pylab|quickref|recall|rehashx|reload_ext|rerun|reset(_selective)?|run|save|sc|set_env|sx
    |system|tb|time(it)?|unalias|unload_ext|who(_ls|s)?|xdel|xmode)
    (?!\S)(?!\s+(?:[-+*/%&|^]|\*\*|//)?=(?!\S))""",
    re.VERBOSE,
)


def in_file(content: bytes, first: int, last: int) -> tuple[int, int] | None:
    """The lines of the notebook's file that hold these lines of its code."""
    if (laid_out := notebook.as_cells(source.split_lines(content))) is None:
        return None
    lines = list(_lines(json.loads(content)["cells"], laid_out))
    found = list(filter(None, lines[first - 1 : max(first, last)]))
    return (found[0], found[-1]) if found else None


def _lines(cells: list[Fields], laid_out: list[bytes]) -> Iterator[int | None]:
    rows, row = iter(notebook.cell_rows(laid_out)), 0
    for cell in cells:
        code = "".join(cell["source"])
        if code.strip():
            row = next(rows, row)  # a notebook on one line has one heading
        if cell["cell_type"] != "code" or not _is_python(cell, code):
            continue
        is_line_by_line = laid_out[row].endswith(b" cell]")
        for number in range(1, code.count("\n") + 2):
            below = min(number, len(cell["source"])) if is_line_by_line else 0
            yield row + 1 + below if code.strip() else None


def _is_python(cell: Fields, code: str) -> bool:
    match cell:
        case {"metadata": {"vscode": {"languageId": language}}} if language != "python":
            return False
    if _BARE_MAGIC.match(code.partition("\n")[0]):
        return False
    magics = (line.lstrip() for line in code.split("\n") if line.lstrip().startswith("%%"))
    return all(map(_RUNS_PYTHON.match, magics))
