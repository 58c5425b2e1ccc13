"""Routes that exist only with `--simulate`."""

from itertools import count
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from palmgate.access.door import DoorInputs
from palmgate.service.door_orders import DoorState, RelayChange
from palmgate.service.entrance import Attempt
from palmgate.service.simulator import Simulator
from palmgate.vision.photo import decode_photo
from palmgate.web.walk_up import Typed
from palmgate_hardware.sim.hands import Scene, photograph

PAGE = Path(__file__).with_name("simulator_page")
WATCHABLE_STEP_S = 0.25


class Generated(BaseModel):
    seed: int = Field(ge=0)
    left_hand: bool = False


def simulator_routes(simulator: Simulator) -> APIRouter:
    routes = APIRouter(prefix="/sim")
    placements = count(100)

    @routes.post("/place")
    async def place(request: Request, slowly: bool = False) -> Attempt:
        frame = await run_in_threadpool(decode_photo, await request.body(), "the request's body")
        return await run_in_threadpool(simulator.place, frame, WATCHABLE_STEP_S * slowly)

    @routes.post("/generated")
    def place_generated(hand: Generated) -> Attempt:
        frame = photograph(hand.seed, next(placements), Scene(left_hand=hand.left_hand))
        return simulator.place(frame, WATCHABLE_STEP_S)

    @routes.get("/relay")
    def relay() -> list[RelayChange]:
        return simulator.kiosk.door.history()

    @routes.post("/keypad")
    def keypad(typed: Typed) -> Attempt:
        return simulator.kiosk.entrance.present_typed(typed.id, typed.pin)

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
