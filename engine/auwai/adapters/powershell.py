"""PowerShell's ways to print lines of a file: Get-Content, and Select-Object after it."""

import re

NAMES = ("pwsh", "powershell")

_READERS = ("get-content", "gc", "cat", "type")
_SELECTORS = ("select-object", "select")
_SYNONYMS = {"totalcount": "first", "head": "first", "tail": "last", "literalpath": "path"}
_INDEXED = r"(?i)\(((?:get-content|gc|cat|type) [^()\n]*)\)\[(\d+\.\.\d+)\]"
_RANGE = r"(?i)(-Index )\((\d+\.\.\d+)\)"


def simplified(script: str) -> str:
    """In a form that splits into words and pipes as a POSIX shell's script does."""
    script = re.sub(r"`\r?\n|(?<=\s)2>\s*\$null", "", script).replace("\\", "/")
    script = re.sub(_INDEXED, r"\1 | Select-Object -Index \2", script)
    return re.sub(_RANGE, r"\1\2", script)


def as_posix(words: list[str]) -> list[list[str]]:
    """The stages that print the same lines as this one. Other programs stay as they are."""
    name, *arguments = words or [""]
    if name.lower() in ("set-location", "sl", "cd"):
        return [["cd", *(word for word in arguments if not word.startswith("-"))]]
    if name.lower() not in _READERS + _SELECTORS:
        return [words]
    try:
        options, names = _parameters(arguments)
        reading = [["cat", *names]] if name.lower() in _READERS else []
        return reading + _selection(options, names, is_reader=bool(reading))
    except ValueError:
        return [[f"{name} with parameters that are not understood"]]


def _parameters(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    options, names, remaining = {}, list[str](), iter(arguments)
    for word in remaining:
        option = _SYNONYMS.get(word[1:].lower(), word[1:].lower())
        if not word.startswith("-"):
            names += filter(None, word.split(","))
        elif option in ("encoding", "erroraction"):
            next(remaining, None)
        elif option not in ("path", "raw"):
            options[option] = next(remaining, "")
    return options, names


def _selection(options: dict[str, str], names: list[str], *, is_reader: bool) -> list[list[str]]:
    if len(names) > is_reader and (options or not is_reader):
        raise ValueError("lines of each of several files, or properties")
    match sorted(options):
        case []:
            return []
        case ["first"] | ["last"]:
            [(end, count)] = options.items()
            return [["head" if end == "first" else "tail", "-n", str(int(count))]]
        case ["skip"] | ["first", "skip"]:
            rest = ["tail", "-n", f"+{int(options['skip']) + 1}"]
            return [rest, ["head", "-n", options["first"]]] if "first" in options else [rest]
        case ["index"]:
            first, last = map(int, options["index"].split(".."))
            return [["sed", "-n", f"{first + 1},{last + 1}p"]]
    raise ValueError(options)
