"""`.mailmap`: which addresses belong to one person."""

import re

NAME = ".mailmap"


def people(content: bytes) -> dict[str, str]:
    """For each address, the one that stands for its owner; all in lower case. Names play no part,
    since a read has none."""
    owners: dict[str, str] = {}

    def owner(address: str) -> str:
        while owners.setdefault(address, address) != address:
            address = owners[address]
        return address

    for line in content.decode("utf-8-sig", "replace").casefold().splitlines():
        match re.findall(r"<\s*([^<>\s]+)\s*>", "" if line.startswith("#") else line):
            case [proper, other, *_]:
                owners[owner(other)] = owner(proper)
    return {address: owner(address) for address in list(owners)}
