"""The one place where CSV files are read and written."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from palmgate.courtesy import giving_way
from palmgate.decoding import WESTERN, decode, plausible_encodings
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.store.files import give_to_owner

MAX_TABLE_BYTES = 20_000_000
# So that a file of nothing but short lines or commas cannot fill the memory.
MAX_ROWS = 1_100_000  # a spreadsheet may save every row that it has, though they are empty
MAX_FILLED_ROWS = 200_000
MAX_CELLS = 5_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN_ROWS = 100
DELIMITERS = ",;\t|"
FOR_EXCEL = "utf-8-sig"  # without the BOM, it garbles accents
CHUNK_ROWS = 2000
_RISKY = "'=+-@\t\r"  # first letters, which are quicker to test than the pattern
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Row(NamedTuple):
    line: int
    cells: list[str]
    whole: int  # how many cells are surely whole: the rest are missing, or may be cut off


class Table(NamedTuple):
    header: list[str]
    rows: list[Row]  # each with a cell for every column


# How much a row looks like the header. The first of the best is taken.
HeaderScore = Callable[[list[str]], tuple[int, ...]]


class _Record(NamedTuple):
    line: int
    cells: list[str]
    lines: list[str]


class TableError(PalmgateError):
    """A file cannot be read as a table."""


def line_error(file: str, line: int, problem: object) -> TableError:
    return TableError(
        say("in_line", "{file}, line {line}: {problem}", file=file, line=line, problem=problem)
    )


def read_table(file: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row with its line number, keyed by lower-case column names."""

    def keys(cells: list[str]) -> list[str]:
        return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]

    def has_all(cells: list[str]) -> tuple[bool]:
        return (set(required) <= set(keys(cells)),)

    check_size(data := read_limited(file), str(file))
    text = decode(data, str(file), next(iter(plausible_encodings(data, WESTERN))))
    table = parse_table(text, str(file), has_all)
    if not has_all(header := keys(table.header))[0]:
        raise TableError(f"{file}: no header row with the columns {', '.join(required)}")
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise TableError(f"{file}: the column {twice[0]} appears twice")
    return [(row.line, dict(zip(header, row.cells, strict=True))) for row in table.rows]


def read_limited(file: Path) -> bytes:
    """Just enough for `check_size` to see that a file is too large."""
    with file.open("rb") as source:
        return source.read(MAX_TABLE_BYTES + 1)


def check_size(data: bytes, file: str) -> None:
    if len(data) > MAX_TABLE_BYTES:
        raise TableError(
            say(
                "file_too_large",
                "{file}: larger than the limit of {megabytes} MB",
                file=file,
                megabytes=MAX_TABLE_BYTES // 10**6,
            )
        )


def parse_table(text: str, file: str, score: HeaderScore) -> Table:
    """Whatever stands above the header is passed over. The header also shows the delimiter."""
    lines = list(giving_way(islice(io.StringIO(text, newline=""), MAX_ROWS + 1)))
    too_large = say("table_too_large", "{file} has too many rows or columns", file=file)
    if len(lines) > MAX_ROWS:
        raise TableError(too_large)
    candidates: list[tuple[str, _Record]] = []
    for delimiter in DELIMITERS:
        with suppress(TableError):  # raised again below, if this is the file's delimiter
            for record in islice(_records(file, lines, delimiter), HEADER_WITHIN_ROWS):
                if len(record.cells) <= MAX_COLUMNS:
                    candidates.append((delimiter, record))
    if not candidates:
        return Table([], [])
    delimiter, header = max(candidates, key=lambda each: score(each[1].cells))
    records = (each for each in _records(file, lines, delimiter) if each.line > header.line)
    most = min(MAX_CELLS // len(header.cells), MAX_FILLED_ROWS)
    rows = [_row(file, each, header.cells, delimiter) for each in islice(records, most)]
    if next(records, None):
        raise TableError(too_large)
    return Table(header.cells, rows)


def write_table(
    file: Path, header: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = FOR_EXCEL
) -> None:
    write_chunks(file, csv_chunks(header, rows), encoding)


def write_chunks(file: Path, chunks: Iterable[str], encoding: str = FOR_EXCEL) -> None:
    """Only its owner can read it, also if a file of that name was there."""
    with open(
        file, "w", encoding=encoding, newline="", opener=partial(os.open, mode=0o600)
    ) as output:
        if file.is_file():  # and not a pipe or a terminal
            give_to_owner(file)
            with suppress(PermissionError):  # a FAT stick has no modes
                file.chmod(0o600)
        output.writelines(chunks)


def write_rows(output: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    output.writelines(csv_chunks(header, rows))


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The file's text in pieces, so that a table of any length takes little memory."""
    remaining = giving_way(chain([header], rows))
    while True:
        chunk = io.StringIO()
        csv.writer(chunk).writerows(map(_as_text, islice(remaining, CHUNK_ROWS)))
        if not chunk.tell():
            return
        yield chunk.getvalue()


def _from_text(cell: str) -> str:
    """Undo our own apostrophe, and the ="007" with which HR systems protect leading zeros."""
    if cell[:1] not in _RISKY:
        return cell
    if quoted := re.fullmatch(r'="([^"]*)"', cell):
        return quoted[1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _as_text(row: Sequence[object]) -> list[object]:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return [
        f"'{cell}"
        if isinstance(cell, str) and cell[:1] in _RISKY and _FORMULA.match(cell)
        else cell
        for cell in row
    ]


def _records(file: str, lines: list[str], delimiter: str) -> Iterator[_Record]:
    reader, first = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in giving_way(reader):
            if any(cleaned := [_from_text(cell.strip()) for cell in cells]):
                yield _Record(first + 1, cleaned, lines[first : reader.line_num])
            first = reader.line_num
    except csv.Error as error:
        problem = say("endless_cell", "a cell does not end; is a quote left open?")
        raise line_error(file, first + 1, problem) from error


def _row(file: str, record: _Record, header: list[str], delimiter: str) -> Row:
    (line, cells, lines), width = record, len(header)
    if _has_stray_quote(record, delimiter, width):
        problem = say("stray_quote", "a quote is opened, and not closed in its cell")
        raise line_error(file, line, problem)
    if any(cells[width:]):
        problem = say("too_many_cells", "more cells than the header has columns")
        raise line_error(file, line, problem)
    whole = len(cells)
    if not lines[-1].endswith(("\n", "\r")):
        if any(header[whole:]):
            raise line_error(file, line, say("file_cut", "the file ends in the middle of this row"))
        whole -= 1
    return Row(line, cells[:width] + [""] * (width - len(cells)), whole)


def _has_stray_quote(record: _Record, delimiter: str, width: int) -> bool:
    """A cell may rightly span lines, as an address does. An open quote swallows whole rows."""
    lines = record.lines
    if '"' not in lines[0]:
        return False
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        # Within one line, text after a closing quote is only untidy.
        return len(lines) > 1 or "end of data" in str(error)
    return len(lines) > 1 and all(line.count(delimiter) == width - 1 for line in lines)
