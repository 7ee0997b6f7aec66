"""What a shell command would print of the repository's files. Nothing is run."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Iterator
from getopt import GetoptError, gnu_getopt
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from auwai.adapters import powershell
from auwai.adapters.places import Places, resolved
from auwai.formats import source

_OPERATORS = "();<>|&\n"
# Comments, the text of here-documents, and where errors go. Quotes are kept, and hide those.
_NO_COMMAND = r"""(?mx)
    (?P<kept> '[^']*+' | "(?:[^"\\]|\\[\s\S])*+" | \\. | <<< )
  | (?<![^\s;])\#.*
  | (?<=\s)2>(?:&1|\s*+/dev/null)
  | <<-?[ ]*+['"]?(?P<end>\w++)['"]?(?P<rest>.*+)(?:\n.*+)*?(?:\n\t*(?P=end)$|\Z)
"""
_BEFORE_A_PROGRAM = r"then|\{|time|command|[A-Za-z_]\w*=.*"
_SED_PRINT = r"(\d+|\$)(?:,(\+?\d+|\$))?p"
_IN_POWERSHELL = r"(?i)\bGet-Content\s"
_ENDLESS = r"\*\*|\A[^*?[]*+.*/\.\./"
_MOST_FILES = _MOST_RANGES = 200
_MOST_CHARACTERS = 16_000  # a longer command is mostly the text of a file that it writes
_MOST_BYTES = 8 * 1024 * 1024  # a larger file is a log or data, of which agents print a few lines


class Line(NamedTuple):
    path: str
    number: int
    text: str
    printed: str  # with a line number, if the command adds one
    unended: bool = False  # the file's last line, with no newline: what follows joins it


Block = list[Line]  # empty where the output cannot be foreseen
Filter = Callable[[Block], Block]


def expected(command: str, places: Places, cwd: Path, in_powershell: bool) -> list[Block]:
    """The command's output in order, as far as it comes from files as they are now."""
    if len(command) > _MOST_CHARACTERS:
        first_lines = command[:_MOST_CHARACTERS].rpartition("\n")[0]
        return [*expected(first_lines, places, cwd, in_powershell), []]
    if "\0" in command:
        return [[]]  # no shell can be given that
    blocks: list[Block] = []
    # Some agents call every shell Bash.
    in_powershell = in_powershell or bool(re.search(_IN_POWERSHELL, command))
    for stages in _pipelines(powershell.simplified(command) if in_powershell else command):
        if in_powershell:
            stages = [stage for words in stages for stage in powershell.as_posix(words)]
        match stages:
            case [["cd", folder]]:
                cwd = _entered(places, cwd, folder)
            case [[shell, "-c" | "-lc", script]] if Path(shell).name in ("sh", "bash", "zsh"):
                blocks += expected(script, places, cwd, in_powershell=False)
            case [[shell, *_, "-c" | "-Command", script]] if Path(shell).stem in powershell.NAMES:
                blocks += expected(script, places, cwd, in_powershell=True)
            case _:
                try:
                    blocks += _output(stages, places, cwd)
                except (ValueError, GetoptError):
                    blocks.append([])
    return blocks


def _entered(places: Places, cwd: Path, folder: str) -> Path:
    inner, steps = resolved(cwd / os.path.expanduser(folder)), Path(os.path.normpath(folder)).parts
    # Claude Code reports the folder that the command ended in.
    has_arrived = cwd.parts[-len(steps) :] == steps and not os.path.isdir(places.here(inner))
    return cwd if has_arrived else inner


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    script = re.sub(_NO_COMMAND, r"\g<kept>\g<rest>", command.replace("\\\n", ""))
    words = shlex.shlex(script + "\n", posix=True, punctuation_chars=_OPERATORS)
    words.whitespace, words.whitespace_split, words.commenters = " \t\r", True, ""
    stages: list[list[str]] = [[]]
    try:
        for word in words:
            if word.strip("\n") == "|":
                stages.append([])
            elif word and not word.strip("();&|\n"):
                if stages[0]:
                    yield stages
                # What follows || seldom runs, and so cannot be expected.
                stages = [["||"] if "||" in word else []]
            elif word != "<" and (stages[-1] or not re.fullmatch(_BEFORE_A_PROGRAM, word)):
                stages[-1].append(word)
    except ValueError:  # an open quote
        yield [[]]


def _output(stages: list[list[str]], places: Places, cwd: Path) -> list[Block]:
    (first, names), *rest = map(_stage, stages)
    if any(more for _, more in rest):
        raise ValueError("a later stage ignores the pipe")
    paths = (path for name in names for path in _expand(places, cwd, name))
    files = [_file(places, path) for path in islice(paths, _MOST_FILES)]
    if len(files) == 1 or (first is list and not rest):
        blocks = [first(file) for file in files]
    elif Path(stages[0][0]).name in ("head", "tail") and not rest:
        blocks = [block for file in files for block in ([], first(file))]  # each has a heading
    else:
        blocks = [first([line for file in files for line in file])]
    for keep, _ in rest:
        blocks = [keep(block) for block in blocks]
    return blocks or [[]]


def _expand(places: Places, cwd: Path, name: str) -> list[Path]:
    path = places.here(cwd / os.path.expanduser(name))
    # A pattern that leaves the repository, or climbs back up, may search without end.
    if os.path.exists(path) or not places.name(path) or re.search(_ENDLESS, name):
        return [path]
    return [cwd / each for each in sorted(glob.glob(name, root_dir=places.here(cwd)))] or [path]


def _file(places: Places, path: Path) -> Block:
    name = places.name(path)
    if name is None or not os.path.isfile(real := places.root / name):
        return []
    if real.stat().st_size > _MOST_BYTES or not (lines := source.read_lines(places.root, name)):
        return []
    texts = source.as_text(b"\n".join(lines)).split("\n")
    block = [Line(name, number, text, text) for number, text in enumerate(texts, 1)]
    with real.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        block[-1] = block[-1]._replace(unended=file.read() != b"\n")
    return block


def _stage(words: list[str]) -> tuple[Filter, list[str]]:
    """What one program does to lines, and the files that it names. ValueError if unknown."""
    program, *arguments = words
    if any(">" in word or word.startswith("<") for word in arguments):
        raise ValueError("redirected")
    match Path(program).name:
        case "cat":
            options, names = gnu_getopt(arguments, "n", ["number"])
            return (_numbering({"-b": "a"}) if options else list), names
        case "nl":
            options, names = gnu_getopt(arguments, "b:w:s:v:")
            return _numbering(dict(options)), names
        case "head" | "tail" as end:
            return _end(end, arguments)
        case "sed":
            return _sed(arguments)
    raise ValueError(program)


def _numbering(options: dict[str, str]) -> Filter:
    width, gap = min(int(options.get("-w", 6)), 99), options.get("-s", "\t")

    def number(block: Block) -> Block:
        numbered, count = [], int(options.get("-v", 1))
        for line in block:
            if line.printed or options.get("-b") == "a":
                line = line._replace(printed=f"{count:>{width}}{gap}{line.printed}")
                count += 1
            numbered.append(line)
        return numbered

    return number


def _end(end: str, arguments: list[str]) -> tuple[Filter, list[str]]:
    if arguments and re.fullmatch(r"[-+]\d+", arguments[0]):
        arguments = ["-n", arguments[0].removeprefix("-"), *arguments[1:]]
    options, names = gnu_getopt(arguments, "n:qc:" if end == "head" else "n:q", ["lines="])
    if "-c" in dict(options):
        return list, names  # like any other output that stops early
    written = next((value for _, value in reversed(options) if value), "10")
    count = int(written)
    if end == "head":
        part = slice(count)
    elif written.startswith("+"):
        part = slice(max(count - 1, 0), None)
    else:
        part = slice(-abs(count), None) if count else slice(0)
    return (lambda block: block[part]), names


def _sed(arguments: list[str]) -> tuple[Filter, list[str]]:
    options, names = gnu_getopt(arguments, "ne:Er", ["quiet", "silent"])
    if not {"-n", "--quiet", "--silent"} & dict(options).keys():
        raise ValueError("not a selection of lines")
    scripts = [value for option, value in options if option == "-e"]
    if not scripts:
        scripts, names = names[:1], names[1:]
    ranges = []
    for step in re.split(r"[;\n]", ";".join(scripts).replace(" ", "")):
        if match := re.fullmatch(_SED_PRINT, step):
            ranges.append((match[1], match[2] or match[1]))
        elif not re.fullmatch(r"(\d+q)?", step):
            raise ValueError(step)
    if len(ranges) > _MOST_RANGES:
        raise ValueError("too many ranges")

    def select(block: Block) -> Block:
        chosen: list[int] = []
        for start, end in ranges:
            first = len(block) if start == "$" else int(start)
            last = len(block) if end == "$" else int(end) + first * end.startswith("+")
            chosen += range(max(first, 1), min(max(first, last), len(block)) + 1)
        return [block[number - 1] for number in sorted(chosen)]

    return select, names
