"""A finding's field `imported`: what the other tool last said, so that its next word can be told
from what people have changed here."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from auwai.exchange import weaudit
from auwai.exchange.marks import Figures, figures_of, key_of, topic_of
from auwai.formats import revisions
from auwai.formats.finding_lines import STATUSES, Line
from auwai.ledger.marks.finding_places import length_of, others

WORDS = ("title", "text", "recommendation", "severity", "tags")


class Receipt(NamedTuple):
    topic: str
    position: str
    said: Mapping[str, str]  # `digits` of the fields as the tool gave them
    status: str = ""  # that the tool gave,
    status_set: str = ""  # and when an import last changed the finding's
    code: str = ""  # a digest of the first line
    spots: str = ""  # and of the places as they were written
    basis: str = ""  # on whose word it was placed
    names: str = ""  # the `Figures` of its message
    counts: str = ""
    source: str = ""  # a digest of the line at which its flow starts

    @property
    def figures(self) -> Figures:
        return Figures(self.names, self.counts)

    @property
    def is_old(self) -> bool:
        """Made by a release that had no titles, ranges or further places."""
        return not self.basis

    def written(self) -> Line:
        return {key: value for key, value in self._asdict().items() if value}


def digits(line: Line) -> dict[str, str]:
    """Of each field that an import sets. The place's stay the same while its code only moves."""
    parts = [
        [part.get("hash") or part.get("chunk_id"), part.get("offset"), length_of(part)]
        for part in (line, *others(line))
    ]
    values = {key: line.get(key) or None for key in WORDS}
    values["place"] = parts if "offset" in line else [line.get("path") or None, line.get("line")]
    return {key: key_of(value)[:6] for key, value in values.items()}


def receipt_of(line: Line) -> Receipt:
    receipt = _as_written(line)
    if receipt.names:
        return receipt
    message = re.split(r"\n(?:Also at|At) ", line.get("text", ""))[0]
    names, counts = figures_of(message)
    return receipt._replace(names=names, counts=counts)


def _as_written(line: Line) -> Receipt:
    match line.get("imported"):
        case {"topic": str(topic), "position": str(position), "said": dict(said), **more}:
            rest = (str(more.get(key, "")) for key in Receipt._fields[3:])
            return Receipt(topic, position, said, *rest)
    return _old_receipt(line)


def _old_receipt(line: Line) -> Receipt:
    """Then the field was one digest of the text, severity, tags and status."""
    text, tags, session = line.get("text", ""), line.get("tags", []), line.get("session", "")
    if tags[:1] == [weaudit.TAG]:
        topic = topic_of(session, "", text.split("\n")[0])
    else:
        topic = topic_of(session, "".join(tags[1:2]), text)
    by_digest = {key_of(text, line.get("severity", ""), tags, each)[:12]: each for each in STATUSES}
    status = by_digest.get(str(line.get("imported")), "")
    said = digits(line) if status else {}
    if revisions.set_at(line, "place") and "offset" in line:  # someone may have moved it
        said.pop("place", None)
    else:
        said["place"] = digits(line)["place"]
    return Receipt(topic, line["id"], said, status)
