"""The one place where CSV files are read and written."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from palmgate.errors import PalmgateError

MAX_TABLE_BYTES = 20_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Excel's three ways to save text in Western countries
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
DELIMITERS = ",;\t|"
FOR_EXCEL = "utf-8-sig"  # without the BOM, it garbles accents
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

Row = dict[str, str]
Table = list[tuple[int, Row]]


class TableError(PalmgateError):
    """A file cannot be read as a table."""


def read_table(file: Path, required: Sequence[str], encoding: str | None = None) -> Table:
    with file.open("rb") as source:
        return parse_table(source.read(MAX_TABLE_BYTES + 1), str(file), required, encoding)


def parse_table(
    data: bytes, file: str, required: Sequence[str], encoding: str | None = None
) -> Table:
    """Each row with its line number, keyed by lower-case column names.

    The header is the first row that has the required columns, whatever stands above it.
    """
    if len(data) > MAX_TABLE_BYTES:
        raise TableError(f"{file}: larger than the limit of {MAX_TABLE_BYTES // 10**6} MB")
    if file.lower().endswith(WORKBOOKS):
        raise TableError(f"{file} is a workbook: save or export it as CSV")
    encodings = [encoding] if encoding else ENCODINGS
    decoded = from_bytes(
        data, cp_isolation=encodings, threshold=10, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise TableError(f'{file}: not text in {" or ".join(encodings)}; save it as "CSV UTF-8"')
    text = str(decoded).removeprefix("\ufeff")
    for delimiter in DELIMITERS:
        records = _records(file, text, delimiter)
        for _, cells in records:
            header = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
            if set(required) <= set(header):
                return _rows(file, header, records)
    raise TableError(f"{file}: no header row with the columns {', '.join(required)}")


def write_table(
    file: Path, header: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = FOR_EXCEL
) -> None:
    with file.open("w", encoding=encoding, newline="") as output:
        write_rows(output, header, rows)


def write_rows(output: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(output).writerows([_as_text(cell) for cell in row] for row in chain([header], rows))


def _from_text(cell: str) -> str:
    """Undo our own apostrophe, and the ="007" with which HR systems protect leading zeros."""
    if quoted := re.fullmatch(r'="([^"]*)"', cell):
        return quoted[1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _records(file: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, [_from_text(cell.strip()) for cell in cells]
    except csv.Error as error:
        raise TableError(f"{file}, line {reader.line_num}: {error}") from error


def _rows(file: str, header: list[str], records: Iterator[tuple[int, list[str]]]) -> Table:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise TableError(f"{file}: the column {twice[0]} appears twice")
    rows = []
    for line, cells in records:
        if any(cells[len(header) :]):
            raise TableError(f"{file}, line {line}: more cells than the header has columns")
        rows.append((line, dict(zip(header, cells + [""] * len(header), strict=False))))
    return rows
