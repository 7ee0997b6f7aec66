"""What this clone knows of each remote: the logs that it has had, and those made for it here."""

from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from auwai.git import refs
from auwai.git.refs import Tip
from auwai.sharing.held import Clone

_FILE = "remotes.json"


class Own(NamedTuple):
    """A log that this clone has published."""

    writer: str  # a digest of the clone's place and the key; "" once it must not be continued
    commits: dict[str, str]  # as it left them, by the log's name


class Remote:
    """It is known by its address: a name may come to stand for another, with other readers."""

    def __init__(self, clone: Clone, name: str, *, pushing: bool) -> None:
        self.name, self._clone = name, clone
        self._address = refs.address(clone.repo.root, name, pushing=pushing)
        self._all: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            self._all = orjson.loads((clone.place.path / _FILE).read_bytes())
        known, held = self._all.get(self._address, {}), clone.tips()
        self.logs = {n: Tip(*tip) for n, tip in known.get("logs", {}).items() if n in held}
        self.own = {id: Own(*each) for id, each in known.get("own", {}).items()}

    def made_here(self) -> set[str]:
        """The ids of this clone's logs, for any remote."""
        return {id for each in self._all.values() for id in each["own"]}

    def ever_seen(self) -> set[str]:
        """The names of the logs that any remote has had."""
        return {name for each in self._all.values() for name in each["logs"]}

    def save(self) -> None:
        known = {"logs": self.logs, "own": self.own}
        content = orjson.dumps(self._all | {self._address: known}, default=list)
        self._clone.store(self._clone.place.path / _FILE, content)
