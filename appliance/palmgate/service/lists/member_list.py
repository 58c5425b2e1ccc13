"""Turn a file into members, or name the line that is wrong, or ask what it leaves open."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import partial

from palmgate.access.people import PersonError, clean_id, clean_name
from palmgate.courtesy import giving_way
from palmgate.csv_files import Row, Table, TableError, line_error
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.lists import damage
from palmgate.service.lists.columns import (
    DATE_FIELDS,
    STATUS_FIELDS,
    assign,
    check_settled,
    header_score,
)
from palmgate.service.lists.files import find_table
from palmgate.service.lists.periods import Periods
from palmgate.service.lists.questions import (
    Answers,
    Choice,
    Column,
    Question,
    UnsettledError,
    plain,
)
from palmgate.service.lists.vocabulary import Field, Status, usual_status

MAX_MEMBERS = 50_000
_BETWEEN_CARDS = re.compile(r"[;|\n]")  # a comma may be within one


@dataclass(slots=True)
class Member:
    """Groups and cards are as the list has them: what they mean depends on the site."""

    line: int
    id: str
    name: str
    group_cells: tuple[str, ...]
    cards: list[str]
    valid_from: date | None
    valid_until: date | None
    status: Status | None  # none if the list has no such column
    managed_by: str
    # The text of cells that are missing from the row, or that the end of the file may have cut.
    unsure: dict[Field, str] | None


class MemberList:
    """Its columns are known even if its members cannot be read, so that they can be put right."""

    def __init__(
        self, data: bytes, file: str, given: Answers, remembered: Answers, today: date
    ) -> None:
        self.file, self.answers = file, given.over(remembered)
        self._given, self._remembered, self._today = given, remembered, today
        self._table = find_table(data, file, partial(header_score, self.answers), given, remembered)
        self.columns = assign(self._table, self.answers, today)

    def members(self, zone: tzinfo | None) -> list[Member]:
        """Only once: the table's memory is given up."""
        table, self._table = self._table, Table([], [])
        rows = table.rows
        if not 0 < len(rows) <= MAX_MEMBERS:
            raise TableError(
                say(
                    "list_size",
                    "{file} has {people:,} people; a list takes 1 to {most:,}",
                    file=self.file,
                    people=len(rows),
                    most=MAX_MEMBERS,
                )
            )
        check_settled(self.columns, self.file, self._given, self.answers)
        dated = [index for index, column in enumerate(self.columns) if column.field in DATE_FIELDS]
        dates = (row.cells[index] for row in rows for index in dated)
        periods = Periods(dates, self._given.dates, self._remembered.dates, self._today, zone)
        return list(_Reader(table, self.columns, periods, self.answers).members(self.file))


@contextmanager
def at_line(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except UnsettledError as error:
        raise UnsettledError(line_error(file, line, error).message, error.question) from error
    except PalmgateError as error:
        problem = say("nothing_imported", "{problem}. Nothing was imported.", problem=error)
        raise line_error(file, line, problem) from error


class _Reader:
    def __init__(
        self, table: Table, columns: list[Column], periods: Periods, answers: Answers
    ) -> None:
        self._table, self._periods, self._answered = table, periods, answers.statuses
        self._used: list[tuple[int, Field]] = [
            (index, column.field)
            for index, column in enumerate(columns)
            if column.field and column.field != Field.IGNORE
        ]
        self._headings = {field: table.header[index] for index, field in self._used}
        self._group_places = [index for index, field in self._used if field == Field.GROUP]
        self._surname_places = [index for index, field in self._used if field == Field.LAST_NAME]
        self._status_places = [each for each in self._used if each[1] in STATUS_FIELDS]
        self._meanings: dict[tuple[str, Field], Status] = {}

    def members(self, file: str) -> Iterator[Member]:
        first_lines: dict[str, int] = {}
        for row in giving_way(self._table.rows):
            with at_line(file, row.line):
                member = self._member(row)
                refuse_repeat(damage.ID, member.id, row.line, first_lines)
            yield member

    def _member(self, row: Row) -> Member:
        cells = {field: row.cells[index] for index, field in self._used}
        if cells == self._headings:
            raise PersonError(say("header_again", "the header appears again"))
        for cell in cells.values():
            if cell.startswith("#"):
                damage.refuse_formula_error(cell)
        if not (name := self._name(row, cells)):
            raise PersonError(say("name_missing", "the name is missing"))
        damage.refuse_rounded(damage.ID, cells[Field.ID])
        cards = map(str.strip, _BETWEEN_CARDS.split(cells.get(Field.CARD, "")))
        facility = cells.get(Field.FACILITY)
        unsure = None
        if row.whole < len(row.cells):
            unsure = {field: row.cells[index] for index, field in self._used if index >= row.whole}
        return Member(
            row.line,
            clean_id(cells[Field.ID]),
            clean_name(name),
            tuple(row.cells[index] for index in self._group_places),
            [
                f"{facility}:{card}" if facility and card.isdecimal() else card
                for card in cards
                if card
            ],
            *self._periods.period(
                cells.get(Field.VALID_FROM, ""), cells.get(Field.VALID_UNTIL, "")
            ),
            self._status(row),
            cells.get(Field.MANAGED_BY, ""),
            unsure,
        )

    def _name(self, row: Row, cells: dict[Field, str]) -> str:
        """Beside `Vorname`, `Name` is the last name. Beside `Apellidos`, `Nombre` is the first."""
        name, first = cells.get(Field.NAME, ""), cells.get(Field.FIRST_NAME, "")
        last = " ".join([row.cells[index] for index in self._surname_places]).strip()
        if not (first or last):
            return name
        has_both_columns = Field.FIRST_NAME in cells and Field.LAST_NAME in cells
        if name and (has_both_columns or _words(first or last) < _words(name)):
            return name
        return f"{first or name} {last or (name if first else '')}".strip()

    def _status(self, row: Row) -> Status | None:
        if not self._status_places:
            return None
        found = [self._meaning(row.cells[index], field) for index, field in self._status_places]
        return Status.SUSPENDED if Status.SUSPENDED in found else Status.ACTIVE

    def _meaning(self, cell: str, field: Field) -> Status:
        if (cell, field) not in self._meanings:
            usual, answered = usual_status(cell, field), self._answered.get(plain(cell))
            # An answer about "yes" under Status says nothing about "yes" under Blocked.
            meaning = (answered or usual) if field == Field.STATUS else (usual or answered)
            if not meaning:
                raise _which_status(cell)
            self._meanings[cell, field] = meaning
        return self._meanings[cell, field]


def refuse_repeat(what: str, value: str, line: int, first_lines: dict[str, int]) -> None:
    if (first := first_lines.setdefault(value, line)) != line:
        raise PersonError(
            say(
                "listed_twice",
                "the {what} {value} is also on line {line}",
                what=what,
                value=value,
                line=first,
            )
        )


def _words(name: str) -> set[str]:
    return set(name.casefold().replace(",", " ").split())


def _which_status(cell: str) -> UnsettledError:
    return UnsettledError(
        say(
            "which_status",
            "may someone whose status is '{word}' come in? "
            "Give --status '{word}=active' or --status '{word}=suspended'",
            word=cell,
        ),
        Question("status", cell, [Choice(status) for status in Status]),
    )
