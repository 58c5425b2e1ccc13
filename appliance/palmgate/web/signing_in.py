"""The only routes that give an identity, and so need none."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Body

from palmgate.access.roles import Role
from palmgate.service.people.sessions import Sessions
from palmgate.web.context import AnyoneEvenHandedOver, StaffEvenHandedOver, TheParts, TheSite

routes = APIRouter(prefix="/api", tags=["session"])
installer_routes = APIRouter(prefix="/api", tags=["session"])
Field = Annotated[str, Body(embed=True)]


@dataclass(frozen=True)
class SignedIn:
    token: str
    id: str
    role: Role
    idle_s: float


@dataclass(frozen=True)
class About:
    name: str
    language: str
    time_zone: str | None
    time: datetime
    door: str
    has_door: bool
    is_hub: bool
    has_hub: bool


@routes.get("/site")
async def about(site: TheSite) -> About:
    own, zone = site.settings.site, site.settings.site.time_zone
    now = site.clock.now().wall.astimezone(zone)
    return About(
        own.name,
        own.language,
        zone.key if zone else None,
        now,
        site.this_door.name,
        site.door is not None,
        site.hub is not None,
        site.link is not None,
    )


@routes.post("/session")
def sign_in(
    parts: TheParts, id: Field, password: Field, desk: Annotated[bool, Body()] = False
) -> SignedIn:
    """Start a session. A desk, unlike the public touchscreen, may stay signed in for long."""
    return _signed_in(parts.sessions, parts.sessions.sign_in(id, password, is_desk=desk))


@installer_routes.post("/setup-session")
def sign_in_installer(parts: TheParts, code: Field) -> SignedIn:
    return _signed_in(parts.sessions, parts.sessions.sign_in_installer(code))


@routes.post("/admin/session")
def stay_signed_in(_: AnyoneEvenHandedOver) -> None:
    """Keep the session alive, which merely reading pages does not."""


@routes.post("/admin/session/confirm")
def confirm(parts: TheParts, who: StaffEvenHandedOver, password: Field) -> None:
    """Takes back a screen that was handed to someone else, and ends their enrollment."""
    parts.sessions.take_back(who, password)


@routes.delete("/admin/session")
def sign_out(parts: TheParts, who: AnyoneEvenHandedOver) -> None:
    parts.sessions.sign_out(who)


def _signed_in(sessions: Sessions, token: str) -> SignedIn:
    who = sessions.identify(token, is_activity=True)
    return SignedIn(token, who.id, who.role, who.idle_s)
