"""A table as a download, sent while it is read."""

import codecs
from collections.abc import Iterable, Sequence

from fastapi.responses import StreamingResponse

from palmgate.csv_files import FOR_EXCEL, csv_chunks


def csv_response(header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingResponse:
    chunks = codecs.iterencode(csv_chunks(header, rows), FOR_EXCEL)
    return StreamingResponse(chunks, media_type="text/csv")
