"""What routes are given: the daemon's parts, and the checked identity of whoever asks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from palmgate.access.roles import ForbiddenError, Role
from palmgate.service.kiosk.kiosk import Kiosk
from palmgate.service.people.sessions import Identity, Sessions
from palmgate.service.site.site import Site
from palmgate_hardware.host import Host


@dataclass(frozen=True)
class Parts:
    kiosk: Kiosk
    host: Host
    sessions: Sessions
    restart: Callable[[], None]
    metrics: Callable[[Request], Response] | None  # which checks its own token


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


TheParts = Annotated[Parts, Depends(_parts)]


async def _site(parts: TheParts) -> Site:
    return parts.kiosk.site


async def _token(
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    return given.credentials if given else ""


TheSite = Annotated[Site, Depends(_site)]
TheToken = Annotated[str, Depends(_token)]


def _identity(request: Request, parts: TheParts, token: TheToken) -> Identity:
    # Pages refresh themselves with GET, which must not keep a deserted screen signed in.
    return parts.sessions.identify(token, is_activity=request.method != "GET")


Anyone = Annotated[Identity, Depends(_identity)]


def _with_role(*roles: Role) -> Callable[[Identity], Identity]:
    def check(identity: Anyone) -> Identity:
        if identity.role not in roles:
            raise ForbiddenError(f"an {identity.role} cannot do that")
        return identity

    return check


Admin = Annotated[Identity, Depends(_with_role(Role.ADMIN))]
Staff = Annotated[Identity, Depends(_with_role(Role.ADMIN, Role.ENROLLER))]
Installer = Annotated[Identity, Depends(_with_role(Role.INSTALLER))]
AdminOrInstaller = Annotated[Identity, Depends(_with_role(Role.ADMIN, Role.INSTALLER))]
