"""What the SARIF that we write and the SARIF that we read agree on."""

from typing import NamedTuple

FINGERPRINT = "auwai/v1"  # a result's partial fingerprint: the finding's id
FINDING = "auwai/finding"  # a result's property: the finding's line of `findings.jsonl`
ACKNOWLEDGED = "auwai/acknowledged"  # a run's property: more results, which are suppressed
STATUS = "auwai/status"  # a suppression's property: "acknowledged", which SARIF has no word for
SCORE = "security-severity"  # a rule's property, from 0 to 10


class Band(NamedTuple):
    lowest: float
    written: str


BANDS = {
    "critical": Band(9.0, "9.5"),
    "high": Band(7.0, "8.0"),
    "medium": Band(4.0, "5.5"),
    "low": Band(0.1, "2.0"),
}


def band_of(score: object) -> str | None:
    """Some tools write the band's name for the score."""
    written = str(score).strip().lower()
    try:
        return next((name for name, band in BANDS.items() if float(written) >= band.lowest), None)
    except ValueError:
        return written if written in BANDS else None
