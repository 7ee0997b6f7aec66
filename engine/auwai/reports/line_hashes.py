"""`primaryLocationLineHash`, by which GitHub knows an alert again after its line has moved."""

import struct
from collections import Counter
from collections.abc import Collection

_WINDOW = 100  # UTF-16 units, from the start of the line
_FACTOR = 37
_END = "\uffff" + "\0" * _WINDOW


def line_hashes(content: bytes, wanted: Collection[int]) -> dict[int, str]:
    """For those of these lines that the file has, as GitHub's upload action makes them."""
    text = content.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace(" ", "").replace("\t", "")
    units = (text + _END).encode("utf-16-le")
    hashes, start, occurrences = {}, 0, Counter[bytes]()
    for number, line in enumerate(text.split("\n")[: max(wanted, default=0)], 1):
        window = units[start : start + 2 * _WINDOW]
        occurrences[window] += 1
        if number in wanted:
            value = 0
            for unit in struct.unpack(f"<{_WINDOW}H", window):
                value = (value * _FACTOR + unit) % 2**64
            hashes[number] = f"{value:x}:{occurrences[window]}"
        start += len(line.encode("utf-16-le")) + 2
    return hashes
