"""Turn the rows of a member list into people's details, or name the line that is wrong."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_card, clean_id
from palmgate.courtesy import giving_way
from palmgate.csv_files import Row, Table, TableError
from palmgate.dates import DateOrder, readings
from palmgate.errors import PalmgateError

REQUIRED_COLUMNS = ("id", "name")
DATE_COLUMNS = ("valid_from", "valid_until")
COLUMNS = (*REQUIRED_COLUMNS, "group", "card", *DATE_COLUMNS)
MAX_MEMBERS = 50_000


@dataclass(frozen=True)
class Member:
    line: int
    id: str
    details: Details
    # The text of cells that are missing from the row, or that the end of the file may have cut.
    unsure: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class MemberList:
    file: str
    members: list[Member]
    ignored_columns: list[str]


@contextmanager
def at_line(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except PalmgateError as error:
        raise TableError(f"{file}, line {line}: {error}. Nothing was imported.") from error


def read_members(table: Table, file: str, order: DateOrder | None) -> MemberList:
    if not 0 < len(table) <= MAX_MEMBERS:
        raise TableError(f"{file} has {len(table):,} people; a list takes 1 to {MAX_MEMBERS:,}")
    order = order or _evident_order(table)
    members: list[Member] = []
    first_lines: dict[tuple[str, str | None], int] = {}
    for line, row in giving_way(table):
        with at_line(file, line):
            unsure = {name: row[name] for name in row.unsure if name in COLUMNS}
            member = Member(line, clean_id(row["id"]), _details(row, order), unsure)
            for key in (("ID", member.id), ("card", member.details.card)):
                if key[1] and first_lines.setdefault(key, line) != line:
                    raise PersonError(f"the {key[0]} {key[1]} is also on line {first_lines[key]}")
            members.append(member)
    return MemberList(file, members, [name for name in table[0][1] if name and name not in COLUMNS])


def member_rows(people: Iterable[object]) -> Iterator[list[object]]:
    return ([getattr(person, column) for column in COLUMNS] for person in people)


def _details(row: Row, order: DateOrder | None) -> Details:
    if not row["name"]:
        raise PersonError("the name is missing")
    if all(row[column].lower() == column for column in REQUIRED_COLUMNS):
        raise PersonError("the header appears again")
    for column in ("id", "card"):
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", row.get(column, "")):
            raise PersonError(
                f"a spreadsheet rounded the {column} to {row[column]}: format it as text"
            )
    if re.fullmatch(r"\d+:\d\d:\d\d( [AP]M)?|\d+[.,]\d{3,}", row.get("card", "")):
        raise PersonError(
            f"a spreadsheet took the card for a time, {row['card']}: format it as text"
        )
    values: dict[str, object] = {
        name: row[name] or None for name in ("name", "group") if name in row
    }
    if "card" in row:
        values["card"] = clean_card(row["card"])
    values |= {name: _date(row[name], order) for name in DATE_COLUMNS if name in row}
    return Details.model_validate(values)


def _evident_order(table: Table) -> DateOrder | None:
    """The order that the file's other dates prove, such as 31/01/2027."""
    texts = dict.fromkeys(row.get(column, "") for _, row in table for column in DATE_COLUMNS)
    found = map(readings, giving_way(texts))
    return next((order for each in found if len(each) == 1 for order in each if order), None)


@lru_cache(maxsize=4096)  # a list has few different dates
def _date(text: str, order: DateOrder | None) -> date | None:
    if not text:
        return None
    found = readings(text)
    if day := found.get(None) or found.get(order):
        return day
    if len(found) > 1:
        either = " or ".join(f"{each.day} {each:%B}" for each in found.values())
        raise PersonError(f"{text} is ambiguous, {either}: write it as YYYY-MM-DD, or give --dates")
    if found:
        raise PersonError(f"{text} is not in the order {order}, as the other dates are")
    raise PersonError(f"{text!r} is not a date: write it as YYYY-MM-DD")
