"""Reading a transcript a line at a time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from auwai.adapters.adapter import Json
from auwai.errors import InputError

_MAX_LINE_BYTES = 4 * 1024 * 1024  # far more text than any agent shows its model at once


def objects(file: Path, last_bytes: int | None = None) -> Iterator[Json]:
    """The lines that are JSON objects. The formats change often, and a line may be torn."""
    from auwai.formats.fields import parse_object

    with _opened(file, last_bytes) as stream:
        in_long_line = False
        while line := stream.readline(_MAX_LINE_BYTES):
            is_rest = in_long_line
            in_long_line = len(line) == _MAX_LINE_BYTES and not line.endswith(b"\n")
            if not (is_rest or in_long_line):
                with suppress(ValueError):
                    yield parse_object(line)


@contextmanager
def _opened(file: Path, last_bytes: int | None) -> Iterator[io.BufferedReader]:
    with file.open("rb") as stream:
        if file.suffix != ".zst":
            if last_bytes:
                stream.seek(max(file.stat().st_size - last_bytes, 0))
            yield stream
            return
        import zstandard

        unpacked = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        try:
            yield io.BufferedReader(unpacked)
        except zstandard.ZstdError as error:
            raise InputError(f"it cannot be unpacked ({error})") from None
