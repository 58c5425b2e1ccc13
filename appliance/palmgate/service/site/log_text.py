"""The log as text, a page at a time, so that a million entries pass quickly and in flat memory."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from enum import StrEnum

from pydantic import TypeAdapter

from palmgate.courtesy import giving_way
from palmgate.csv_files import csv_chunks
from palmgate.service.site.log import (
    LOG_COLUMNS,
    LogFilter,
    LogRecord,
    LogRow,
    as_record,
    read_rows,
)
from palmgate.service.site.site import Site
from palmgate.terminal import one_line

_to_json = TypeAdapter(LogRecord).serializer.to_json


class Style(StrEnum):
    PLAIN = "plain"
    JSON = "json"
    CSV = "csv"


@dataclass(frozen=True)
class TextPage:
    text: str
    last_seq: int | None  # none at the end


def read_log_text(site: Site, wanted: LogFilter, style: Style, after_seq: int) -> TextPage:
    rows = read_rows(site, wanted, after_seq)
    if style is Style.CSV:
        header, _, lines = "".join(csv_chunks(LOG_COLUMNS, rows)).partition("\n")
        text = lines if after_seq else f"{header}\n{lines}"
    else:
        text = "\n".join([*map(_json if style is Style.JSON else _line, giving_way(rows)), ""])
    return TextPage(text, rows[-1][0] if rows else None)


def all_text(read_page: Callable[[int], TextPage]) -> Iterator[str]:
    after_seq: int | None = 0
    while after_seq is not None:
        yield (page := read_page(after_seq)).text
        after_seq = page.last_seq


def describe(record: LogRecord) -> str:
    seq, at, *rest = astuple(record)
    return _line((seq, str(at), *rest))


def _line(row: LogRow) -> str:
    seq, at, event, actor, who, _, _, trusted, name, door, way, words, _ = row
    details = (
        (f"{name} ({who}), " if name and name != who else f"{who}, " if who else "")
        + (f"{words}, " if words else "")
        + ("leaving, " if way == "out" else "")
    )
    offset, doubt = at[26:] if at[19] == "." else at[19:], " " if trusted else "?"
    return one_line(f"{seq:5}  {at[:19]}{offset}{doubt} {door}  {event:9} {details}by {actor}")


def _json(row: LogRow) -> str:
    return _to_json(as_record(row), ensure_ascii=True).decode()
