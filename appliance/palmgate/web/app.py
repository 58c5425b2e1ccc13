"""The daemon's routes, served on loopback."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.middleware.trustedhost import TrustedHostMiddleware

from palmgate.errors import PalmgateError
from palmgate.service.kiosk import Kiosk
from palmgate.service.simulator import Simulator
from palmgate.web.simulator import simulator_routes
from palmgate_hardware.errors import DeviceError

LOOPBACK_NAMES = ["127.0.0.1", "localhost"]


def create_app(kiosk: Kiosk, simulator: Simulator | None) -> FastAPI:
    app = FastAPI(title="palmgate", openapi_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK_NAMES)

    @app.middleware("http")
    async def refuse_other_sites(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        own = f"{request.url.scheme}://{request.url.netloc}"
        if request.headers.get("origin", own) != own:
            return JSONResponse({"error": "requests from other sites are refused"}, 403)
        return await proceed(request)

    @app.exception_handler(PalmgateError)
    @app.exception_handler(DeviceError)
    def explain(request: Request, error: Exception) -> Response:
        return JSONResponse({"error": str(error)}, 503 if isinstance(error, DeviceError) else 400)

    @app.get("/healthz")
    def health() -> Response:
        faults = sorted(kiosk.site.faults.copy())
        status = "stopped" if not kiosk.running else "degraded" if faults else "ok"
        return JSONResponse({"status": status, "faults": faults}, 200 if kiosk.running else 503)

    if simulator:
        app.include_router(simulator_routes(simulator))
    return app
