"""From when and until when a person may come: a whole day, or a minute on the site's clock."""

from collections.abc import Sized
from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

_NEVER = datetime.combine(date.max, time.max)
_DAY_LENGTH = len("2027-01-31")


class Standing(StrEnum):
    ACTIVE = "active"
    SUSPENDED = "suspended"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"


def parse_limit(text: object) -> date:
    """A `datetime` if the text has a time. Raises `ValueError`."""
    if isinstance(text, date):
        return text
    if not isinstance(text, str):
        raise ValueError("write it as YYYY-MM-DD, or YYYY-MM-DD HH:MM")
    return date.fromisoformat(text) if len(text) <= _DAY_LENGTH else datetime.fromisoformat(text)


def limit_text(limit: date) -> str:
    return limit.isoformat(timespec="minutes") if isinstance(limit, datetime) else limit.isoformat()


Limit = Annotated[
    date,
    PlainValidator(parse_limit, json_schema_input_type=str),
    PlainSerializer(lambda limit: limit.isoformat(), return_type=str, when_used="json"),
]


def on_site_clock(limit: date | None, zone: tzinfo | None) -> date | None:
    """The limit as it is stored: in the site's local time, to the minute."""
    if not isinstance(limit, datetime):
        return limit
    if limit.tzinfo and _is_convertible(limit):
        limit = limit.astimezone(zone)
    return limit.replace(tzinfo=None, second=0, microsecond=0)


def starts_at(limit: date | None) -> datetime:
    """The first moment that `valid_from` allows. Compare limits by this and by `ends_at`."""
    return limit if isinstance(limit, datetime) else datetime.combine(limit or date.min, time.min)


def ends_at(limit: date | None) -> datetime:
    """The first moment that `valid_until` rules out. A last day is included."""
    if isinstance(limit, datetime):
        return limit
    if limit in (None, date.max):
        return _NEVER
    return starts_at(limit) + timedelta(1)


def standing(suspended: bool, first: date | None, last: date | None, local: datetime) -> Standing:
    """`local` is now, in the site's zone."""
    if suspended:
        return Standing.SUSPENDED
    now = local.replace(tzinfo=None)
    if first and now < starts_at(first):
        return Standing.NOT_YET_VALID
    if last and (now >= (end := ends_at(last)) or _was_passed(end, local)):
        return Standing.EXPIRED
    return Standing.ACTIVE


def is_shut_out(suspensions: Sized, last: date | None, local: datetime) -> bool:
    """Whether someone is suspended, or their access has ended."""
    return standing(bool(suspensions), None, last, local) is not Standing.ACTIVE


def _was_passed(end: datetime, local: datetime) -> bool:
    """Whether `end` passed in the first run of an hour that comes twice, as summer time ends."""
    return bool(local.fold) and end.replace(tzinfo=local.tzinfo).timestamp() <= local.timestamp()


def _is_convertible(at: datetime) -> bool:
    return date.min.year < at.year < date.max.year
