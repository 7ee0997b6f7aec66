"""A moment in the past, as people type one."""

import re
from contextlib import suppress
from datetime import datetime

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
_EXAMPLES = "write it as 2026-12-01, 1 Dec, monday, yesterday, '3 days ago' or 2w"


def parse_date(written: str, now: datetime) -> datetime:
    """A day means its start, in the zone of `now`. Without a year or a week it is the latest."""
    text = " ".join(written.lower().split())
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    days = {"now": now, "today": today, "yesterday": today - relativedelta(days=1)}
    days |= {
        "this week": today - relativedelta(days=today.weekday()),
        "this month": today.replace(day=1),
    }
    if text in days:
        return days[text]
    with suppress(ValueError, OverflowError):
        ago = _AGO.fullmatch(text)
        for unit, names in _UNITS.items():
            if ago and ago[2] in names.split():
                number = int(ago[1]) if ago[1] and ago[1].isdigit() else 1
                return now - relativedelta(**{unit: number})  # type: ignore[arg-type]
        if ago and ago[1] and ago[2] == "m":
            raise InputError(f"'{written}' could be minutes or months; write min or mo")
        if re.search(r"[a-z]|\d{4}|\d[-./:]\d", text):
            return _on_the_calendar(written, text.removeprefix("last ").upper(), today)
    raise InputError(f"'{written}' is not a date; {_EXAMPLES}")


def _on_the_calendar(written: str, text: str, today: datetime) -> datetime:
    def parsed(default: datetime, *, dayfirst: bool = False) -> datetime:
        return parser.parse(text, default=default, dayfirst=dayfirst)

    if not re.search(r"\d", text) and parser.parserinfo().weekday(text) is not None:
        ahead = parsed(today)
        return ahead - relativedelta(weeks=ahead > today or written.lower().startswith("last"))
    if re.fullmatch(r"\d\d?(:\d\d){1,2}( ?[AP]M)?|\d\d? ?[AP]M", text):
        return parsed(today)
    start = today.replace(month=1, day=1)
    found = parsed(start)
    if re.match(r"\d\d?[-./ ]\d", text) and found != parsed(start, dayfirst=True):
        raise InputError(f"in '{written}' either number could be the month; {_EXAMPLES}")
    return parsed(start - relativedelta(years=1)) if found.date() > today.date() else found
