"""Stored times as the site's clocks showed them. A long log has a million to convert."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import cache


def time_converter(zone: tzinfo | None) -> Callable[[str], str]:
    """From 2027-01-04T12:30:05.250+00:00 to, in Berlin, 2027-01-04 13:30:05.250000+01:00."""

    def in_full(stored: str) -> str:
        return str(datetime.fromisoformat(stored).astimezone(zone))

    @cache
    def around_minutes(utc_hour: str) -> tuple[str, str] | None:
        """The text before and after the minutes, if it is the same for all of this hour."""
        first, last = in_full(f"{utc_hour}:00Z"), in_full(f"{utc_hour}:59:59Z")
        hour, offset = first[:13], first[19:]
        return (hour, offset) if last == f"{hour}:59:59{offset}" else None

    def convert(stored: str) -> str:
        has_fraction = stored[23:] == "+00:00" and stored[20:23] != "000"
        if has_fraction and (around := around_minutes(stored[:13])):
            return f"{around[0]}{stored[13:23]}000{around[1]}"
        return in_full(stored)

    return convert
