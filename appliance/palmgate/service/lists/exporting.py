"""Write people as a list that imports back unchanged."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta

from palmgate.access.rights import whole_groups
from palmgate.access.validity import limit_text
from palmgate.phrases import say
from palmgate.service.lists.group_cells import join_groups
from palmgate.service.people.people import PersonRecord
from palmgate.service.site import log
from palmgate.service.site.site import Site

COLUMNS = (
    "id",
    "name",
    "group",
    "card",
    "valid_from",
    "valid_until",
    "suspended",
    "palmgate_source",
)
NO_SOURCE = "(none)"  # an empty cell is a row that someone has added to the file


def member_rows(people: Iterable[PersonRecord]) -> Iterator[list[object]]:
    """Without visitors, whom the file would bring back for good after they were erased."""
    for each in people:
        if not each.is_visitor:
            # A cell cannot hold a membership's own dates, without which it would allow more.
            groups = whole_groups(each.memberships)
            yield [
                *(each.id, each.name, join_groups(groups), "; ".join(each.cards) or None),
                *(_cell(each.valid_from), _cell(_last(each.valid_until))),
                *("yes" if each.suspended else "", each.source or NO_SOURCE),
            ]


def record_export(site: Site, count: int, actor: str) -> None:
    log.record_export(site, say("list_exported", "list of {count} people", count=count), actor)


def _last(limit: date | None) -> date | None:
    """An end at 00:00 would be read as the whole of that day."""
    if isinstance(limit, datetime) and limit.time() == time.min and limit.date() > date.min:
        return limit.date() - timedelta(1)
    return limit


def _cell(limit: date | None) -> str:
    return limit_text(limit).replace("T", " ") if limit else ""
