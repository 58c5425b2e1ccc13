"""Routes that exist only with `--simulate`."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from palmgate.access.door import DoorInputs
from palmgate.service.door_orders import DoorState, RelayChange
from palmgate.service.entrance import Attempt
from palmgate.service.simulator import Simulator
from palmgate.vision.photo import decode_photo

MAX_PHOTO_BYTES = 64_000_000


class Typed(BaseModel):
    id: str | None = None
    pin: str | None = None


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

    @routes.post("/keypad")
    def keypad(typed: Typed) -> Attempt:
        entrance = simulator.kiosk.entrance
        if typed.pin is None:
            return entrance.present_id(typed.id or "")
        return entrance.present_pin(typed.pin, typed.id)

    @routes.post("/card")
    def card(card: Annotated[str, Body(embed=True)]) -> Attempt:
        return simulator.kiosk.entrance.present_card(card)

    @routes.post("/door")
    def work_door(inputs: DoorInputs) -> None:
        simulator.kiosk.door.simulate(inputs)

    @routes.get("/door")
    def door() -> DoorState:
        return simulator.kiosk.door.state

    return routes
