"""A moment in the past, as people type one."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser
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
_CLOCK = r"(AT )?\d\d?((:\d\d){1,2}( ?[AP]M)?| ?[AP]M)( ?[A-Z]{1,5}| ?[-+][\d:]{1,5})?"
_LONGEST = 100
_EXAMPLES = "write it as 2026-12-01, 1 Dec, monday, yesterday, '3 days ago' or 2w"


def parse_date(written: str, now: datetime) -> datetime:
    """A day means its start, in the zone of `now`. Without a year or a week it is the latest."""
    text = " ".join(written.lower().split())
    if len(text) > _LONGEST:
        raise InputError(f"'{text[:20]}...' is too long for a date; {_EXAMPLES}")
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    days = {"now": now, "today": today, "yesterday": today - relativedelta(days=1)}
    days |= {
        "this week": today - relativedelta(days=today.weekday()),
        "this month": today.replace(day=1),
    }
    if text in days:
        return days[text]
    with suppress(ValueError, ArithmeticError):
        moment = _ago(written, text, now) or _on_the_calendar(written, text, now, today)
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


def _on_the_calendar(written: str, text: str, now: datetime, today: datetime) -> datetime:
    """Raises ValueError or ArithmeticError if it is not a date."""
    if not re.search(r"[a-z]|\d{4}|\d[-./:]\d", text):
        raise ValueError("a bare number")
    # dateutil would read UTC+2 as two hours behind.
    text = re.sub(r"(utc|gmt)(?=[-+])", "", text).removeprefix("last ").upper()

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is None and name not in (None, now.tzname()):
            raise InputError(f"'{written}' has a zone that is not known; write it as +02:00 or UTC")
        return now.tzinfo if offset is None else timezone(timedelta(seconds=offset))

    def parsed(default: datetime, *, dayfirst: bool = False) -> datetime:
        return parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=zone)

    weekday, _, clock = text.partition(" ")
    if parser.parserinfo().weekday(weekday) is not None and re.fullmatch(f"({_CLOCK})?", clock):
        ahead = parsed(today)
        is_last = written.lower().split()[0] == "last"
        return ahead - relativedelta(weeks=ahead > now or is_last)
    if re.fullmatch(_CLOCK, text):
        ahead = parsed(today)
        return ahead - relativedelta(days=ahead > now)
    start = today.replace(month=1, day=1)
    found, other = parsed(start), parsed(start - relativedelta(years=4, month=3))
    if found.year != other.year and found.month != other.month:
        raise ValueError("it names no month and no year")  # as in "2h30m"
    if re.match(r"\d\d?[-./ ]\d", text) and found != parsed(start, dayfirst=True):
        raise InputError(f"in '{written}' either number could be the month; {_EXAMPLES}")
    return parsed(start - relativedelta(years=1)) if found.date() > today.date() else found
