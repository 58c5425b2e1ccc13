"""The one place where CSV files are read and written."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from palmgate.errors import PalmgateError

MAX_TABLE_BYTES = 20_000_000
DELIMITERS = ",;\t|"

Row = dict[str, str]


class TableError(PalmgateError):
    """A file cannot be read as a table."""


def read_table(file: Path, required: Sequence[str]) -> list[tuple[int, Row]]:
    """Each row with its line number, keyed by lower-case column names.

    The header is the first row that has the required columns, whatever stands above it.
    """
    if file.stat().st_size > MAX_TABLE_BYTES:
        raise TableError(f"{file}: larger than the limit of {MAX_TABLE_BYTES // 10**6} MB")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TableError(f'{file}: not UTF-8 text; save it as "CSV UTF-8"') from error
    for delimiter in DELIMITERS:
        records = _records(file, text, delimiter)
        for _, cells in records:
            header = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
            if set(required) <= set(header):
                return _rows(file, header, records)
    raise TableError(f"{file}: no header row with the columns {', '.join(required)}")


def write_table(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as output:
        csv.writer(output).writerows([header])
        csv.writer(output).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"'*[=+\-@\t\r]", cell) else cell


def _records(file: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise TableError(f"{file}, line {reader.line_num}: {error}") from error


def _rows(
    file: Path, header: list[str], records: Iterator[tuple[int, list[str]]]
) -> list[tuple[int, Row]]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise TableError(f"{file}: the column {twice[0]} appears twice")
    rows = []
    for line, cells in records:
        if any(cells[len(header) :]):
            raise TableError(f"{file}, line {line}: more cells than the header has columns")
        rows.append((line, dict(zip(header, cells + [""] * len(header), strict=False))))
    return rows
