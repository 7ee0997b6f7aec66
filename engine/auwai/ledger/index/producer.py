"""Who makes the index: a recorded fact."""

from enum import StrEnum

from auwai.ledger.db.database import Database


class Producer(StrEnum):
    AUWAI = "auwai"  # the ledger follows the source, and chunks.jsonl is an export
    OTHER = "other"  # the ledger follows chunks.jsonl
    UNCONFIRMED = "unconfirmed"  # as OTHER, but in place of ours, and perhaps by accident


def producer_of(db: Database) -> Producer | None:
    """None while there has been no index."""
    recorded = db.meta("producer")
    return Producer(recorded) if recorded else None


def is_own_index(db: Database) -> bool:
    return producer_of(db) is Producer.AUWAI
