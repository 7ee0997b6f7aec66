"""Finding the files in which agents keep their sessions, and reading them a line at a time."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from auwai.adapters import ADAPTERS
from auwai.adapters.adapter import Call, Json, Transcripts
from auwai.errors import InputError
from auwai.formats.fields import parse_object

_MAX_LINE_BYTES = 4 * 1024 * 1024  # far more text than any agent shows its model at once
_SUFFIXES = (".jsonl", ".jsonl.zst")
_FORMATS = [adapter.transcripts for adapter in ADAPTERS if adapter.transcripts]


class Transcript(NamedTuple):
    file: Path
    format: Transcripts
    cwd: Path  # where its session began

    def calls(self) -> Iterator[Call]:
        return self.format.calls(_lines(self.file), self.file)


def usual_folders() -> list[Path]:
    return [folder for format in _FORMATS for folder in format.folders()]


def files_in(folders: Iterable[Path]) -> list[Path]:
    found = (file for folder in folders for file in folder.rglob("*.jsonl*"))
    return sorted(file for file in found if file.name.endswith(_SUFFIXES) and file.is_file())


def identify(file: Path) -> Transcript | None:
    """None if it is no agent's. Reads only as far as the first line that tells."""
    for line in _lines(file):
        for format in _FORMATS:
            if cwd := format.cwd(line):
                return Transcript(file, format, Path(cwd))
    return None


def _lines(file: Path) -> Iterator[Json]:
    """Those that are JSON objects. The formats change often, and the last line may be torn."""
    with _opened(file) as stream:
        in_long_line = False
        while line := stream.readline(_MAX_LINE_BYTES):
            is_rest = in_long_line
            in_long_line = len(line) == _MAX_LINE_BYTES and not line.endswith(b"\n")
            if not (is_rest or in_long_line):
                with suppress(ValueError):
                    yield parse_object(line)


@contextmanager
def _opened(file: Path) -> Iterator[io.BufferedReader]:
    with file.open("rb") as stream:
        if file.suffix != ".zst":
            yield stream
            return
        import zstandard

        unpacked = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        try:
            yield io.BufferedReader(unpacked)
        except zstandard.ZstdError as error:
            raise InputError(f"it cannot be unpacked ({error})") from None
