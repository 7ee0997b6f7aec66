"""Times of day, zones, and what only looks like a date."""

from datetime import datetime

import pytest

from auwai.errors import InputError
from auwai.formats.dates import parse_date

NOW = datetime.fromisoformat("2026-03-04 15:30-10:00")  # a Wednesday


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("9pm", "2026-03-03 21:00-10:00"),
        ("monday 9am", "2026-03-02 09:00-10:00"),
        ("wed at 16:00", "2026-02-25 16:00-10:00"),
        ("last wed 9:30", "2026-02-25 09:30-10:00"),
        ("10:00 UTC", "2026-03-04 10:00Z"),
        ("1 Feb 10:00 UTC+2", "2026-02-01 10:00+02:00"),
        ("Mon, 2 Mar 2026 10:00:00 -0500", "2026-03-02 10:00-05:00"),
        ("2025", "2025-01-01 00:00-10:00"),
    ],
)
def test_a_time_is_the_latest_such(written, meant):
    assert parse_date(written, NOW) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("1 Feb 10:00 EST", "zone that is not known"),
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
