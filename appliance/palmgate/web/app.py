"""The two web apps: the kiosk's own on loopback, and the smaller one for the network."""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from palmgate.csv_files import MAX_TABLE_BYTES
from palmgate.service.kiosk.screen import Screen
from palmgate.service.kiosk.simulator import Simulator
from palmgate.web import signing_in, simulator, walk_up
from palmgate.web.admin import (
    commissioning,
    data,
    door,
    enrolling,
    hub,
    log,
    matching,
    people,
    reports,
    rules,
    setup,
    staff,
    upgrade,
)
from palmgate.web.context import Parts, TheParts
from palmgate.web.refusals import REFUSALS, explain
from palmgate.web.request_checks import RequestGuard
from palmgate.web.unknown_input import UnknownInputCheck

STATIC = Path(__file__).with_name("static")
ADMIN_PREFIX = "/api/admin"
_BODY_LIMITS = {
    f"{ADMIN_PREFIX}/import": MAX_TABLE_BYTES,
    f"{ADMIN_PREFIX}/people": 4_000_000,  # everyone's IDs
    f"{ADMIN_PREFIX}/upgrade/package": upgrade.MAX_PACKAGE_BYTES,
    **dict.fromkeys(("/sim/place", "/sim/view"), 64_000_000),
}
_FILE_ROUTES = {
    ("POST", f"{ADMIN_PREFIX}/import"),
    ("PUT", f"{ADMIN_PREFIX}/upgrade/package"),
    ("PUT", f"{ADMIN_PREFIX}/upgrade/signature"),
    ("POST", "/sim/place"),
    ("PUT", "/sim/view"),
}
_refuse_unknown_input = UnknownInputCheck(_FILE_ROUTES)


def remote_app(parts: Parts, names: Collection[str]) -> FastAPI:
    """The app for the network: without the public screen, the camera, enrollment or setup."""
    app = _base_app(parts, names)
    _add_page(app, "/", "desk.html")
    return app


def hub_app(parts: Parts) -> FastAPI:
    """The app on the loopback of a hub that has no door."""
    app = remote_app(parts, ["localhost"])
    _add_page(app, "/admin", "desk.html")
    return app


def kiosk_app(parts: Parts, simulated: Simulator | None) -> FastAPI:
    app = _base_app(parts, ["localhost"])
    app.state.screen = Screen(parts.kiosk)
    _add_page(app, "/", "kiosk.html")
    _add_page(app, "/admin", "desk.html")
    app.include_router(walk_up.routes)
    app.include_router(signing_in.installer_routes)
    app.include_router(hub.joining_routes, prefix=ADMIN_PREFIX)
    for module in (commissioning, enrolling, setup):
        app.include_router(module.routes, prefix=ADMIN_PREFIX)
    if simulated:
        app.include_router(simulator.simulator_routes(simulated))
        app.mount("/sim", StaticFiles(directory=simulator.PAGE, html=True))
    return app


def _base_app(parts: Parts, names: Collection[str]) -> FastAPI:
    app = FastAPI(
        title="palmgate",
        version=version("palmgate"),
        dependencies=[Depends(_refuse_unknown_input)],
        openapi_url=None,  # FastAPI's own route would skip the dependencies
        docs_url=None,  # those pages load scripts from the internet
        redoc_url=None,
    )
    app.state.parts = parts
    app.add_middleware(RequestGuard, names=names, body_limits=_BODY_LIMITS)
    for kind in REFUSALS:
        app.add_exception_handler(kind, explain)
    app.get("/api/openapi.json", include_in_schema=False)(lambda: JSONResponse(app.openapi()))
    app.get("/healthz")(health)
    if parts.metrics:
        app.add_route("/metrics", _metrics)
    app.include_router(signing_in.routes)
    for module in (people, staff, rules, door, hub, log, reports, data, matching, upgrade):
        app.include_router(module.routes, prefix=ADMIN_PREFIX)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


async def health(parts: TheParts) -> Response:
    """Needs no worker thread and no lock, so that it answers when those are stuck."""
    running, faults = not parts.own_kiosk or parts.kiosk.running, sorted(parts.site.faults.copy())
    status = "stopped" if not running else "degraded" if faults else "ok"
    return JSONResponse({"status": status, "faults": faults}, 200 if running else 503)


async def _metrics(request: Request) -> Response:
    """It checks a token of its own, and that refusal comes first."""
    answer: Response = await run_in_threadpool(request.app.state.parts.metrics, request)
    if answer.status_code == 200:
        await _refuse_unknown_input(request)
    return answer


def _add_page(app: FastAPI, path: str, file: str) -> None:
    app.get(path, include_in_schema=False)(lambda: FileResponse(STATIC / file))
