"""What commands print. People's text is never read as markup."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.progress import track
from rich.table import Table

from palmgate.progress import Item

EXIT_REFUSED = 1
EXIT_ERROR = 2


def complain(message: str) -> None:
    if message:
        print(f"palmgate: {one_line(message)}", file=sys.stderr)


def one_line(text: str) -> str:
    """With control characters spelled out, so that a file's name cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=to_jsonable_python, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    width = None if sys.stdout.isatty() else 10_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def print_records(
    records: Iterable[Item],
    header: Sequence[str],
    cells: Callable[[Item], Sequence[object]],
    *,
    as_json: bool,
) -> None:
    if as_json:
        for record in records:
            print_json(record)
    else:
        print_table(header, map(cells, records))


def progress_bar(steps: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    console = Console(stderr=True)
    if not console.is_terminal:
        return steps
    return track(steps, label, total, console=console, transient=True)
