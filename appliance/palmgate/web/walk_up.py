"""The public screen's routes, on loopback only."""

import asyncio
import zlib
from dataclasses import dataclass
from datetime import datetime

import cv2
from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from palmgate.service import operations
from palmgate.service.screen import Screen, ScreenState
from palmgate.vision.arrays import shrink
from palmgate.web.context import TheParts, TheSite

LOOK_EVERY_S = 0.05
LOOKS = 20  # so an answer comes each second at least, and the page can tell silence from calm
PREVIEW_PX = 480
routes = APIRouter(prefix="/api/screen", tags=["walk-up screen"])


class Typed(BaseModel):
    id: str | None = None
    pin: str | None = None


@dataclass(frozen=True)
class Update:
    version: int
    now: datetime
    state: ScreenState


@routes.get("")
async def watch(request: Request, site: TheSite, seen: int | None = None) -> Update:
    """Answers as soon as the state differs from the version that was `seen`."""
    screen: Screen = request.app.state.screen
    for look in range(LOOKS):
        await asyncio.sleep(LOOK_EVERY_S if look else 0)
        state = screen.state()
        if (version := zlib.crc32(repr(state).encode())) != seen:
            break
    return Update(version, site.clock.system.wall(), state)


@routes.get("/is-new")
def is_new(site: TheSite) -> bool:
    return operations.status(site).people == 0


@routes.get("/preview.jpg")
def preview(parts: TheParts) -> Response:
    if not any(peg.closed for peg in parts.kiosk.pegs):
        raise HTTPException(404, "the camera is shown only while a peg is touched")
    frame = parts.kiosk.capture()
    small, _ = shrink(frame, max(max(frame.shape) / PREVIEW_PX, 1))
    return Response(cv2.imencode(".jpg", small)[1].tobytes(), media_type="image/jpeg")


@routes.post("/keypad")
def keypad(parts: TheParts, typed: Typed) -> None:
    """The result comes through `watch`, in its public form."""
    parts.kiosk.entrance.present_typed(typed.id, typed.pin)


@routes.post("/cancel")
def cancel(parts: TheParts) -> None:
    parts.kiosk.entrance.cancel()
