"""Routes that exist only with `--simulate`."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from palmgate.service.door_orders import RelayChange
from palmgate.service.simulator import Simulator
from palmgate.vision.photo import decode_photo

MAX_PHOTO_BYTES = 64_000_000


def simulator_routes(simulator: Simulator) -> APIRouter:
    routes = APIRouter(prefix="/sim")

    @routes.post("/place")
    async def place(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_PHOTO_BYTES:
                limit = f"{MAX_PHOTO_BYTES // 10**6} MB"
                return JSONResponse({"error": f"the photo is over the limit of {limit}"}, 413)
        frame = await run_in_threadpool(decode_photo, bytes(body), "the request's body")
        return JSONResponse(vars(await run_in_threadpool(simulator.place, frame)))

    @routes.get("/relay")
    def relay() -> list[RelayChange]:
        return simulator.kiosk.door.history()

    return routes
