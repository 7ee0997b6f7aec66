"""Finding the files in which agents keep their sessions."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from auwai.adapters import ADAPTERS, json_lines
from auwai.adapters.adapter import Call, Transcripts

_SUFFIXES = (".jsonl", ".jsonl.zst")
_FORMATS = [adapter.transcripts for adapter in ADAPTERS if adapter.transcripts]


class Transcript(NamedTuple):
    file: Path
    format: Transcripts
    cwd: Path  # where its session began

    def calls(self) -> Iterator[Call]:
        return self.format.calls(json_lines.objects(self.file), self.file)


def usual_folders() -> list[Path]:
    return [folder for format in _FORMATS for folder in format.folders()]


def files_in(folders: Iterable[Path]) -> list[Path]:
    found = (file for folder in folders for file in folder.rglob("*.jsonl*"))
    return sorted(file for file in found if file.name.endswith(_SUFFIXES) and file.is_file())


def identify(file: Path) -> Transcript | None:
    """None if it is no agent's. Reads only as far as the first line that tells."""
    for line in json_lines.objects(file):
        for format in _FORMATS:
            if cwd := format.cwd(line):
                return Transcript(file, format, Path(cwd))
    return None
