"""Dates as people and spreadsheets write them. One that reads two ways is never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime
from enum import StrEnum

from dateutil import parser

_NUMERIC = re.compile(
    r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?:,?[ T]\d{1,2}:\d\d.*)?", re.ASCII
)


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def readings(text: str) -> dict[DateOrder | None, date]:
    """What the text can mean, by the order that it takes. The key is `None` if that is plain."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    if not (match := _NUMERIC.fullmatch(text)):
        return _with_month_name(text)
    first, separator, second, third = match.groups()
    if len(first) == 4:
        return _valid(None, first, second, third)
    if len(third) not in (2, 4):
        return {}
    year = third if len(third) == 4 else f"20{third}"
    if separator == "." or int(first) == int(second):  # no country writes month.day.year
        return _valid(None, year, second, first)
    return _valid(DateOrder.DMY, year, second, first) | _valid(DateOrder.MDY, year, first, second)


def _valid(order: DateOrder | None, *year_month_day: str) -> dict[DateOrder | None, date]:
    try:
        return {order: date(*map(int, year_month_day))}
    except ValueError:
        return {}


def _with_month_name(text: str) -> dict[DateOrder | None, date]:
    if re.search(r"[A-Za-z]{3}", text):
        with suppress(ValueError, OverflowError):
            # Two defaults, so that a missing day, month or year shows instead of being filled in.
            defaults = datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")
            first, second = (parser.parse(text, default=d, ignoretz=True).date() for d in defaults)
            if first == second:
                return {None: first}
    return {}
