"""Decide which column holds which field, and ask where that is not plain."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from palmgate.courtesy import giving_way
from palmgate.csv_files import Table
from palmgate.dates import readings
from palmgate.phrases import joined, say
from palmgate.service.lists import vocabulary
from palmgate.service.lists.questions import Answers, Column, Question, UnsettledError, plain
from palmgate.service.lists.vocabulary import Field, Status

NAME_FIELDS = (Field.NAME, Field.FIRST_NAME, Field.LAST_NAME)
STATUS_FIELDS = (Field.STATUS, Field.ACTIVE, Field.SUSPENDED)
DATE_FIELDS = (Field.VALID_FROM, Field.VALID_UNTIL)
_LIMITS = (Field.GROUP, *DATE_FIELDS, *STATUS_FIELDS)
_REPEATABLE = (Field.LAST_NAME, Field.GROUP, *STATUS_FIELDS, Field.IGNORE)
SAMPLES = 3
INSPECTED_VALUES = 50
MAX_HEADING_LENGTH = 200


def header_score(answers: Answers, cells: list[str]) -> tuple[int, ...]:
    """The first row with an ID and a name. Failing that, the likeliest one, to ask about."""
    mapped = _mapped(answers)
    headings = [cell for cell in cells if 0 < len(cell) <= MAX_HEADING_LENGTH]
    found = {mapped.get(plain(cell)) or vocabulary.usual_field(cell) for cell in headings} - {None}
    if Field.ID in found and found.intersection(NAME_FIELDS):
        return (True,)
    known = found.difference(STATUS_FIELDS)  # "Active" is also what a member's row says
    return False, sum(not cell[0].isdigit() for cell in headings) + len(known)


def assign(table: Table, answers: Answers, today: date) -> list[Column]:
    names = _distinct_names(table.header)
    fields = _fields(names, answers)
    columns = []
    for index, (name, field) in enumerate(zip(names, fields, strict=True)):
        values = list(islice(_values(table, index), SAMPLES if field else INSPECTED_VALUES))
        is_shared = field not in (None, *_REPEATABLE) and fields.count(field) > 1
        undecided = is_shared or (not field and _looks_limiting(name, values, today))
        columns.append(Column(name, field, values[:SAMPLES], undecided))
    return columns


def check_settled(columns: list[Column], file: str, given: Answers, answers: Answers) -> None:
    """`answers` are those `given` now, over the remembered ones."""
    if problem := next(_problems(columns, given, answers), None):
        message = say("in_file", "{file}: {problem}", file=file, problem=problem)
        raise UnsettledError(message, Question("map"))


def _mapped(answers: Answers) -> dict[str, Field]:
    return {plain(name): field for field, names in answers.columns.items() for name in names}


def _distinct_names(header: list[str]) -> list[str]:
    """So that `--map` can name a column that has no heading, or the same one as another."""
    names: dict[str, str] = {}
    for number, heading in enumerate(header, 1):
        name = " ".join(heading.split())[:MAX_HEADING_LENGTH] or f"({number})"
        name = f"{name} ({number})" if plain(name) in names else name
        names[plain(name) if plain(name) not in names else str(number)] = name
    return list(names.values())


def _fields(names: list[str], answers: Answers) -> list[Field | None]:
    mapped, usual = _mapped(answers), [vocabulary.usual_field(name) for name in names]
    fields = [mapped.get(plain(name)) for name in names]
    settled = {*fields, *(field for field, columns in answers.columns.items() if not columns)}
    own_names = [index for index, name in enumerate(names) if vocabulary.is_own_name(name)]
    for candidates in (own_names, range(len(names))):
        for index in candidates:
            if not fields[index] and (usual[index] in STATUS_FIELDS or usual[index] not in settled):
                fields[index] = usual[index]
        settled.update(field for field in fields if field not in _REPEATABLE)
    for index, name in enumerate(names):
        if (
            vocabulary.is_a_login(name)
            and not fields[index]
            and Field.ID not in {*settled, *fields}
        ):
            fields[index] = Field.ID
    # A column named "Blocked" keeps its sense of yes and no when it is mapped as the status.
    return [
        own if field == Field.STATUS and own in STATUS_FIELDS else field
        for field, own in zip(fields, usual, strict=True)
    ]


def _values(table: Table, index: int) -> Iterator[str]:
    seen = {""}
    for row in giving_way(table.rows):
        if (cell := row.cells[index]) not in seen:
            seen.add(cell)
            yield cell[:MAX_HEADING_LENGTH]


def _looks_limiting(name: str, values: list[str], today: date) -> bool:
    """By its heading, or because it holds a status such as "cancelled", or a day still to come."""
    if vocabulary.sounds_harmless(name):
        return False
    return (
        vocabulary.usual_field(name) in _LIMITS
        or vocabulary.sounds_limiting(name)
        or any(vocabulary.usual_status(cell, Field.STATUS) == Status.SUSPENDED for cell in values)
        or any(_is_to_come(cell, today) for cell in values)
    )


def _is_to_come(cell: str, today: date) -> bool:
    days = readings(cell).values() if any(map(str.isdigit, cell)) and not cell.isdigit() else ()
    return bool(days) and all(day.toordinal() > today.toordinal() for day in days)


def _problems(columns: list[Column], given: Answers, answers: Answers) -> Iterator[str]:
    present, fields = {plain(c.name) for c in columns}, {c.field for c in columns}
    names = ", ".join(column.name for column in columns)
    for field, wanted in answers.columns.items():
        # A remembered limit's column that is gone may be there under a new name.
        may_be_renamed = field in _LIMITS and field not in fields and None in fields
        if may_be_renamed or (field in given.columns and field != Field.IGNORE):
            for name in (each for each in wanted if plain(each) not in present):
                yield say(
                    "no_such_column",
                    "there is no column {column}: give --map {field}=COLUMN with one of {columns}, "
                    "or --map {field}= for none",
                    column=name,
                    field=field,
                    columns=names,
                )
    for field, choices in ((Field.ID, [Field.ID]), (Field.NAME, NAME_FIELDS)):
        if not fields.intersection(choices):
            yield say(
                "column_needed",
                "no column is known to hold the {field}: "
                "give --map {field}=COLUMN with one of {columns}",
                field=field,
                columns=names,
            )
    undecided = [column for column in columns if column.undecided]
    for shared in (column.field for column in undecided if column.field):
        yield say(
            "columns_compete",
            "the columns {columns} could each be the {field}: choose with --map {field}=COLUMN",
            columns=", ".join(column.name for column in undecided if column.field == shared),
            field=shared,
        )
    if undecided:
        yield say(
            "column_may_limit",
            "these columns look as if they limit access: {columns}. "
            "Give each a field, as in --map 'valid_until={first}', or --map 'ignore={first}'",
            columns=joined((column.name for column in undecided), ", "),
            first=undecided[0].name,
        )
