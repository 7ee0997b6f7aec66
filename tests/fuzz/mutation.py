"""Changes to whole values and words. Changes to single bytes seldom get past a parser."""

import json
import re
from contextlib import suppress

_RUNS = (0, 0, 1, 1, 1, 2, 3, 5, 8)
_ODD = (
    *(None, True, False, 0, 1, -1, 1.5, 2**31, 2**53, 2**63, -(2**63), 1e300, [], {}, [[]], [None]),
    *(
        "",
        " ",
        "\0",
        "\n",
        "\ud800",
        "é",
        "/",
        "src/",
        "..",
        "~",
        "*",
        "9" * 5000,
        "a/" * 3000,
        "x" * 300,
    ),
)


def words_of(text):
    return re.findall(rb"(?s)\w+\s*|.\s*", text)


def with_other_words(data, random, known):
    """With a few words dropped, or a few of the `known` ones in their place."""
    words = words_of(data)
    at, source = random.randrange(len(words) + 1), random.randrange(len(known))
    words[at : at + random.choice(_RUNS)] = known[source : source + random.choice(_RUNS)]
    return b"".join(words)


def with_other_value(data, random, mutate_bytes):
    """With one value dropped, repeated, replaced or edited. None if it is not JSON."""
    with suppress(ValueError, RecursionError):
        try:
            values, indent = [json.loads(data)], 1 if b"\n " in data else None
        except ValueError:
            values, indent = list(map(json.loads, data.splitlines())), None
        if places := list(_places(values)):
            _change(*random.choice(places), places, random, mutate_bytes)
            return "".join(json.dumps(each, indent=indent) + "\n" for each in values).encode()
    return None


def _places(owner):
    for key in owner if isinstance(owner, dict) else range(len(owner)):
        yield owner, key
        if isinstance(owner[key], dict | list):
            yield from _places(owner[key])


def _change(owner, key, places, random, mutate_bytes):
    value, choice = owner[key], random.randrange(10)
    if choice == 0:
        del owner[key]
    elif choice == 1 and isinstance(owner, list):
        owner.insert(random.randrange(len(owner)), value)
    elif choice == 2:
        other, other_key = random.choice(places)
        owner[key] = json.loads(json.dumps(other[other_key]))
    elif choice < 6 or not isinstance(value, str):
        owner[key] = random.choice(_ODD)
    else:
        content = value.encode(errors="replace")
        owner[key] = mutate_bytes(content, len(content) + 40).decode(errors="replace")
