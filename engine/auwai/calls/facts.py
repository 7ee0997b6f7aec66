"""What one file says about calls, whatever the other files hold."""

from typing import NamedTuple

from auwai.calls.routes import Route

# Raise this whenever the same file would give other facts.
VERSION = 5


class Site(NamedTuple):
    """A place where something is called."""

    line: int
    column: int  # of the name, in characters from 1; 0 far along a very long line
    name: str  # as it is written
    route: Route  # to what is called, with local variables replaced by what they hold
    use: str  # the capture that found it: call, invoke, macro or passed


class Facts(NamedTuple):
    sites: list[Site]
    names: dict[str, list[Route]]  # by symbol, all that is given to an import, variable or field
    returns: dict[str, list[Route]]  # by a function's symbol
    bases: dict[str, list[Route]]  # by a type's symbol
    wildcards: list[Route]  # to modules whose names are all imported
    package: str


NO_FACTS = Facts([], {}, {}, {}, [], "")
