"""Times of day, zones, and what only looks like a date."""

from datetime import datetime

import pytest

from auwai.errors import InputError
from auwai.formats.dates import parse_date

NOW = datetime.fromisoformat("2026-03-04 15:30-10:00")  # a Wednesday


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("wed", "2026-03-04 00:00-10:00"),
        ("4 March", "2026-03-04 00:00-10:00"),
        ("5 March", "2025-03-05 00:00-10:00"),
        ("Dec 1, 2026", "2026-12-01 00:00-10:00"),
        ("dec 2024", "2024-12-01 00:00-10:00"),
        ("2026-03-02 10:00", "2026-03-02 10:00-10:00"),
        ("2026-03-02T10:00:30+02:00", "2026-03-02 10:00:30+02:00"),
    ],
)
def test_a_day_is_the_latest_such_and_a_time_is_iso_8601(written, meant):
    assert parse_date(written, NOW) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("9pm", "not a date"),
        ("10:00", "not a date"),
        ("monday 9am", "not a date"),
        ("1 Feb 10:00 EST", "not a date"),
        ("2026-03-02 9pm", "not a date"),
        ("2026-03-02 10:00 UTC+2", "not a date"),
        ("2026-03-02+02:00", "not a date"),
        ("25.02.2026", "not a date"),
        ("30 Feb", "not a date"),
        ("1 Feb 25", "not a date"),
        ("2h30m", "not a date"),
        ("30 seconds", "not a date"),
        ("15th", "not a date"),
        ("0001-01-01T00:00+02:00", "not a date"),
        ("1 " * 60, "too long"),
    ],
)
def test_nothing_is_guessed(written, cause):
    with pytest.raises(InputError, match=cause):
        parse_date(written, NOW)
