"""Backups and member lists, by USB stick or over the connection."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.background import BackgroundTask

from palmgate import workbooks
from palmgate.access.roles import ForbiddenError, Scope
from palmgate.courtesy import encoded_in_steps, giving_way
from palmgate.csv_files import read_limited
from palmgate.dates import DateOrder
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.lists.exporting import COLUMNS, member_rows, record_export
from palmgate.service.people import importing, people
from palmgate.service.site.site import Site
from palmgate.service.upkeep import backup
from palmgate.service.upkeep.ledger_copies import remember_folder
from palmgate.store.archive import CHUNK_BYTES
from palmgate.store.files import replacing
from palmgate.web.admin.people import sees_cards
from palmgate.web.context import Admin, AdminOrInstaller, Importer, Reader, TheParts, TheSite
from palmgate.web.csv_response import csv_response
from palmgate_hardware.host import Host

routes = APIRouter(tags=["data"])
Passphrase = Annotated[str, Body(embed=True)]
Kind = Literal["lists", "backups", "invitations"]
_SUFFIXES = {
    "lists": (".csv", ".tsv", ".txt", *workbooks.SUFFIXES),
    "backups": (".backup",),
    "invitations": (".txt",),
}


def stick_files(stick: Path, kind: Kind) -> dict[str, Path]:
    """The files on the stick. Only these can be asked for, so no name leads off the stick."""
    files = sorted(stick.iterdir(), reverse=kind == "backups")
    plain = (file for file in files if file.is_file() and not file.is_symlink())
    return {
        f.name: f
        for f in plain
        if f.suffix.lower() in _SUFFIXES[kind] and f.name.isprintable() and f.name[0] != "."
    }


@contextmanager
def stick_file(host: Host, kind: Kind, name: str) -> Iterator[Path]:
    with host.stick() as stick:
        if not (file := stick_files(stick, kind).get(name)):
            raise PalmgateError(say("not_on_stick", "{name} is not on the stick", name=name))
        yield file


@routes.get("/stick")
def list_stick(parts: TheParts, _: AdminOrInstaller, kind: Kind) -> list[str]:
    with parts.host.stick() as stick:
        return list(stick_files(stick, kind))


@routes.post("/backup")
def download_backup(site: TheSite, who: Admin, passphrase: Passphrase) -> StreamingResponse:
    try:
        file = _nameless_backup(site, site.state.folder, passphrase, who.actor)
    except OSError:  # the card is full or read-only, and a backup all the more urgent
        file = _nameless_backup(site, None, passphrase, who.actor)
    headers = {
        "Content-Disposition": 'attachment; filename="palmgate.backup"',
        "Content-Length": str(file.tell()),
    }
    file.seek(0)
    chunks = iter(partial(file.read, CHUNK_BYTES), b"")
    return StreamingResponse(
        chunks, 200, headers, "application/octet-stream", BackgroundTask(file.close)
    )


def _nameless_backup(site: Site, folder: Path | None, passphrase: str, actor: str) -> BinaryIO:
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile(dir=folder))
        backup.back_up(site, file, passphrase, actor)
        stack.pop_all()
    return file


@routes.post("/backup/stick")
def back_up_to_stick(
    parts: TheParts, site: TheSite, who: Admin, passphrase: Passphrase
) -> dict[str, str]:
    name = f"palmgate-{site.clock.now().wall:%Y-%m-%d-%H%M%S}.backup"
    with parts.host.stick() as stick, replacing(stick / name) as output:
        remember_folder(site, stick)
        backup.back_up(site, output, passphrase, who.actor)
    return {"file": name}


@routes.put("/backup/automatic")
def start_backups(parts: TheParts, site: TheSite, who: Admin, passphrase: Passphrase) -> None:
    backup.plan_backups(site, parts.host.stick_folder, passphrase, who.actor)


@routes.delete("/backup/automatic")
def stop_backups(site: TheSite, who: Admin) -> None:
    backup.plan_backups(site, None, "", who.actor)


@routes.post("/import", response_model=importing.Imported)
async def import_list(
    request: Request,
    parts: TheParts,
    site: TheSite,
    who: Importer,
    name: str = "the list",
    from_stick: bool = False,
    source: str | None = None,
    dry_run: bool = False,
    suspend_missing: bool = False,
    take_over: bool = False,
    mapping: Annotated[list[str] | None, Query(alias="map")] = None,
    status: Annotated[list[str] | None, Query()] = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    group: str | None = None,
    confirm: bool = False,
    give_back: bool = False,
) -> Response:
    """The CSV, XLSX or ODS file is the body, or the one with this name on the stick.

    A list that cannot be read as it is gets 400, with its `columns` and any `question`.
    A sweeping change is refused with 409, unless it is confirmed.
    """
    if give_back and not who.has_scope():
        raise ForbiddenError(
            say("scope_missing", "the token lacks the scope {scope}", scope=Scope.ADMINISTER)
        )
    body = await request.body()
    options = importing.ImportOptions(
        dry_run=dry_run,
        suspend_missing=suspend_missing,
        confirmed=confirm,
        run_by=who.id,
        may_change_staff=who.has_scope(Scope.ADMINISTER),
        source=source,
        take_over=take_over,
        dates=dates,
        encoding=encoding,
        sheet=sheet,
        mapping=mapping or [],
        statuses=status or [],
        group=group,
        give_back=give_back,
    )

    def work() -> Response:
        data = body
        if from_stick:
            with stick_file(parts.host, "lists", name) as file:
                data = read_limited(file)
        run = partial(importing.import_file, site, data, name, options, who.actor)
        return encoded_in_steps(run, _import_response)

    return await run_in_threadpool(work)


def _import_response(imported: importing.Imported) -> Response:
    answer = dict(vars(imported))
    if refusal := answer.pop("refusal"):
        answer |= vars(refusal)
    if result := imported.result:
        answer["result"] = vars(result) | {"changes": giving_way(result.changes)}
    return Response(to_json(answer), 400 if refusal else 200, media_type="application/json")


@routes.get("/import/sources")
def list_sources(site: TheSite, _: Importer) -> list[importing.SourceRecord]:
    return importing.list_sources(site)


@routes.get("/people.csv")
def export_list(site: TheSite, who: Reader) -> Response:
    record_export(site, site.state.roster.count(), who.actor)
    rows = member_rows(people.all_people(partial(people.people_after, site)))
    shown = [name != "card" or sees_cards(who) for name in COLUMNS]
    return csv_response([*compress(COLUMNS, shown)], ([*compress(row, shown)] for row in rows))
