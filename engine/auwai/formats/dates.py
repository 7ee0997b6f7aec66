"""A moment in the past, as people type one."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

from dateutil.relativedelta import relativedelta

from auwai.errors import InputError

_UNITS = {
    "minutes": "min mins minute minutes",
    "hours": "h hr hrs hour hours",
    "days": "d day days",
    "weeks": "w wk wks week weeks",
    "months": "mo month months",
    "years": "y yr yrs year years",
}
_AGO = re.compile(r"(?:last |past )?(\d{1,6}|an? |one )?[ .]*([a-z]+)(?:[ .]ago)?")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# None has both day and month as numbers before the year: either could be the month.
_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y")
_LONGEST = 100
_EXAMPLES = "write it as 2026-12-01, 1 Dec, monday, yesterday, '3 days ago' or 2w"


def parse_date(written: str, now: datetime) -> datetime:
    """A day means its start, in the zone of `now`. Without a year or a week it is the latest."""
    text = " ".join(written.lower().split())
    if len(text) > _LONGEST:
        raise InputError(f"'{text[:20]}...' is too long for a date; {_EXAMPLES}")
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    days = {
        "now": now,
        "today": today,
        "yesterday": today - relativedelta(days=1),
        "this week": today - relativedelta(days=today.weekday()),
        "this month": today.replace(day=1),
    }
    for number, name in enumerate(_WEEKDAYS):
        back = (today.weekday() - number) % 7
        days[name] = days[name[:3]] = today - relativedelta(days=back)
        days[f"last {name}"] = today - relativedelta(days=back or 7)
    if text in days:
        return days[text]
    with suppress(ValueError, ArithmeticError):
        moment = _ago(written, text, now) or _on_the_calendar(text, today)
        moment.astimezone(UTC)  # fails at the ends of the calendar
        return moment
    raise InputError(f"'{written}' is not a date; {_EXAMPLES}")


def _ago(written: str, text: str, now: datetime) -> datetime | None:
    if not (ago := _AGO.fullmatch(text)):
        return None
    for unit, names in _UNITS.items():
        if ago[2] in names.split():
            number = int(ago[1]) if ago[1] and ago[1].isdigit() else 1
            return now - relativedelta(**{unit: number})  # type: ignore[arg-type]
    if ago[1] and ago[2] == "m":
        raise InputError(f"'{written}' could be minutes or months; write min or mo")
    return None


def _on_the_calendar(text: str, today: datetime) -> datetime:
    """Raises ValueError if it is not a date."""
    if re.match(r"\d{4}-\d\d-\d\d[t ]\d", text):
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or today.tzinfo)
    words = re.sub(r"[-./, ]+", " ", text)
    for year, form in product(("", f" {today.year}", f" {today.year - 1}"), _DAYS):
        with suppress(ValueError):
            day = datetime.strptime(words + year, form).replace(tzinfo=today.tzinfo)
            if not year or day <= today:
                return day
    raise ValueError(text)
