"""The public screen's routes, on loopback only."""

import asyncio
import time
import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import cv2
import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel

from palmgate.phrases import say
from palmgate.service.kiosk.screen import Screen, ScreenState
from palmgate.service.upkeep.status import status
from palmgate.vision.arrays import Image, shrink
from palmgate.web.context import TheParts, TheSite

LOOK_EVERY_S, IDLE_LOOK_EVERY_S = 0.05, 0.2
ANSWER_EVERY_S = 1.0  # at least, so that the page can tell silence from calm
SHOWN_WITHIN_S = 10.0
PREVIEW_PX = 640
LIT_BGR = (154, 227, 95)
routes = APIRouter(prefix="/api/screen", tags=["walk-up screen"])


async def _screen(request: Request) -> Screen:
    screen: Screen = request.app.state.screen
    return screen


TheScreen = Annotated[Screen, Depends(_screen)]


class Typed(BaseModel):
    id: str | None = None
    pin: str | None = None


@dataclass(frozen=True)
class Update:
    version: int
    now: datetime
    state: ScreenState


@routes.get("")
async def watch(screen: TheScreen, site: TheSite, seen: int | None = None) -> Update:
    """Answers as soon as the state differs from the version that was `seen`."""
    screen.asked_at = time.monotonic()
    answer_at = screen.asked_at + ANSWER_EVERY_S
    while True:
        state = screen.state()
        if (version := zlib.crc32(repr(state).encode())) != seen or time.monotonic() > answer_at:
            break
        await asyncio.sleep(IDLE_LOOK_EVERY_S if state.placement == "none" else LOOK_EVERY_S)
    return Update(version, site.clock.system.wall().astimezone(site.settings.site.time_zone), state)


@routes.get("/is-shown")
async def is_shown(screen: TheScreen) -> bool:
    """Whether a page has asked for the state lately."""
    return time.monotonic() - screen.asked_at < SHOWN_WITHIN_S


@routes.get("/is-new")
def is_new(site: TheSite) -> bool:
    return status(site).people == 0


@routes.get("/preview.jpg")
def preview(parts: TheParts, site: TheSite, at: int = 0) -> Response:
    """`at` only makes each address a new one, or a browser would show the last picture again."""
    platform = parts.kiosk.platform
    touched = platform.touched
    if not (any(touched) or platform.is_covered):
        raise HTTPException(
            404, say("no_preview", "the camera is shown only while the platform is in use")
        )
    picture = platform.camera.picture()
    pegs = site.calibration.pegs if site.calibration else []
    if len(pegs) == len(touched):
        for point, is_touched in zip(pegs, touched, strict=True):
            center = np.multiply(point, picture.shape[1::-1]).astype(int).tolist()
            cv2.circle(picture, center, 12, LIT_BGR, cv2.FILLED if is_touched else 2, cv2.LINE_AA)
    return jpeg(picture)


def jpeg(frame: Image) -> Response:
    small, _ = shrink(frame, max(max(frame.shape) / PREVIEW_PX, 1))
    return Response(cv2.imencode(".jpg", small)[1].tobytes(), media_type="image/jpeg")


@routes.post("/keypad")
def keypad(parts: TheParts, typed: Typed) -> None:
    """Take a typed ID or PIN. The result comes through `watch`, in its public form."""
    parts.kiosk.entrance.present_typed(typed.id, typed.pin)


@routes.post("/typing")
def typing(screen: TheScreen) -> None:
    """Gives more time to someone who is typing the PIN that follows their hand."""
    screen.keep_waiting()


@routes.post("/cancel")
def cancel(screen: TheScreen) -> None:
    screen.cancel()
