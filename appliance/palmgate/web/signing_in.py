"""The only routes that give an identity, and so need none."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body

from palmgate.access.roles import Role
from palmgate.service.people.sessions import Sessions
from palmgate.web.context import Anyone, Staff, TheParts, TheSite

routes = APIRouter(prefix="/api", tags=["session"])
installer_routes = APIRouter(prefix="/api", tags=["session"])
Field = Annotated[str, Body(embed=True)]


@dataclass(frozen=True)
class SignedIn:
    token: str
    id: str
    role: Role
    idle_s: float


@routes.get("/site")
def about(site: TheSite) -> dict[str, str]:
    return {"name": site.settings.site.name, "language": site.settings.site.language}


@routes.post("/session")
def sign_in(parts: TheParts, id: Field, password: Field) -> SignedIn:
    return _signed_in(parts.sessions, parts.sessions.sign_in(id, password))


@installer_routes.post("/setup-session")
def sign_in_installer(parts: TheParts, code: Field) -> SignedIn:
    return _signed_in(parts.sessions, parts.sessions.sign_in_installer(code))


@routes.post("/admin/session")
def stay_signed_in(_: Anyone) -> None:
    """Counts as activity, which reading does not."""


@routes.post("/admin/session/confirm")
def confirm(parts: TheParts, who: Staff, password: Field) -> None:
    """Checks that the admin is back at a screen that they had handed to someone else."""
    parts.sessions.confirm(who, password)


@routes.delete("/admin/session")
def sign_out(parts: TheParts, who: Anyone) -> None:
    parts.sessions.sign_out(who)


def _signed_in(sessions: Sessions, token: str) -> SignedIn:
    who = sessions.identify(token, is_activity=True)
    return SignedIn(token, who.id, who.role, sessions.idle_s(who.role))
