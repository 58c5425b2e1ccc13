"""What a list can leave open, and the answers that settle it."""

import codecs
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from palmgate.csv_files import TableError
from palmgate.dates import DateOrder
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.lists.vocabulary import Field, Status

# By its name in the API, and as an option of the command.
Parameter = Literal["encoding", "sheet", "map", "status", "dates", "group"]


@dataclass(frozen=True)
class Choice:
    value: str
    samples: list[str] = field(default_factory=list)  # what the file says if this is chosen


@dataclass(frozen=True)
class Question:
    parameter: Parameter
    subject: str | None = None  # the cell that raises it
    choices: list[Choice] = field(default_factory=list)


@dataclass(frozen=True)
class Column:
    name: str
    field: Field | None
    samples: list[str]
    undecided: bool = False

    @property
    def is_blank(self) -> bool:
        return not self.samples and self.name.strip("()").isdigit()


class UnsettledError(TableError):
    """The list can be read once a question is answered."""

    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message, field=question.parameter)
        self.question = question


@dataclass(frozen=True)
class Answers:
    encoding: str | None = None
    sheet: str | None = None
    dates: DateOrder | None = None
    columns: dict[Field, list[str]] = field(default_factory=dict)  # none: the list lacks it
    statuses: dict[str, Status] = field(default_factory=dict)  # by the word, as `plain` has it
    # For the new people of a list that has no group column.
    group: str | None = None
    joins_default: bool = False

    def over(self, earlier: "Answers") -> "Answers":
        """These, and the earlier ones that they do not replace."""
        named = {plain(name) for names in self.columns.values() for name in names}
        columns = {}
        for each, names in earlier.columns.items():
            if (kept := [name for name in names if plain(name) not in named]) or not names:
                columns[each] = kept
        ignored = [*columns.get(Field.IGNORE, ()), *self.columns.get(Field.IGNORE, ())]
        return Answers(
            self.encoding or earlier.encoding,
            self.sheet or earlier.sheet,
            self.dates or earlier.dates,
            columns | self.columns | ({Field.IGNORE: ignored} if ignored else {}),
            earlier.statuses | self.statuses,
            self.group or earlier.group,
            earlier.joins_default,
        )


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def parse_encoding(name: str | None) -> str | None:
    """`windows-1250` is `cp1250`. An unknown name is refused when it is used."""
    with suppress(LookupError, ValueError):
        return name and codecs.lookup(name).name
    return name


def parse_columns(pairs: Iterable[str]) -> dict[Field, list[str]]:
    columns: dict[Field, list[str]] = {}
    for pair in pairs:
        name, equals, column = (part.strip() for part in pair.partition("="))
        name = name.lower().replace("-", "_").replace("groups", "group")
        if not equals or name not in tuple(Field):
            raise PalmgateError(
                say(
                    "bad_mapping",
                    "{pair} is not FIELD=COLUMN, where the field is one of {fields}",
                    pair=pair,
                    fields=", ".join(each for each in Field if each != Field.MANAGED_BY),
                ),
                field="map",
            )
        columns.setdefault(Field(name), []).extend([column] if column else [])
    return columns


def parse_statuses(pairs: Iterable[str]) -> dict[str, Status]:
    statuses = {}
    for pair in pairs:
        word, equals, meaning = (plain(part) for part in pair.rpartition("="))
        if not equals or meaning not in tuple(Status):
            raise PalmgateError(
                say("bad_status", "{pair} is not WORD=active or WORD=suspended", pair=pair),
                field="status",
            )
        statuses[word] = Status(meaning)
    return statuses
