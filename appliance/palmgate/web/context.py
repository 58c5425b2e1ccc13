"""What routes are given: the daemon's parts, and the checked identity of whoever asks."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from palmgate.access.roles import ForbiddenError, Role, Scope
from palmgate.errors import NotFoundError
from palmgate.phrases import say
from palmgate.service.kiosk.kiosk import Kiosk
from palmgate.service.people.sessions import Identity, Sessions
from palmgate.service.site.site import Site
from palmgate_hardware.host import Host


@dataclass(frozen=True)
class Parts:
    site: Site
    own_kiosk: Kiosk | None  # a hub may have none
    host: Host
    sessions: Sessions
    restart: Callable[[], None]
    metrics: Callable[[Request], Response] | None  # which checks its own token

    @property
    def kiosk(self) -> Kiosk:
        if self.own_kiosk is None:
            raise NotFoundError(say("no_kiosk", "this hub has no door of its own"))
        return self.own_kiosk


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


TheParts = Annotated[Parts, Depends(_parts)]


async def _site(parts: TheParts) -> Site:
    return parts.site


async def _token(
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    return given.credentials if given else ""


TheSite = Annotated[Site, Depends(_site)]
TheToken = Annotated[str, Depends(_token)]


def _identifying(*, may_be_handed_over: bool) -> Any:
    def identify(request: Request, parts: TheParts, token: TheToken) -> Identity:
        # Pages refresh themselves with GET, which must not keep a deserted screen signed in.
        return parts.sessions.identify(
            token, is_activity=request.method != "GET", may_be_handed_over=may_be_handed_over
        )

    return Depends(identify)


_ATTENDED = _identifying(may_be_handed_over=False)
_EVEN_HANDED_OVER = _identifying(may_be_handed_over=True)
Anyone = Annotated[Identity, _ATTENDED]


def _allowing(roles: Collection[Role], *scopes: Scope, caller: Any = _ATTENDED) -> Any:
    """A check of the caller's role. A token also needs one of the scopes, or `administer`."""

    async def check(identity: Annotated[Identity, caller]) -> Identity:
        if identity.role not in roles:
            raise ForbiddenError(
                say("role_forbids", "an {role} cannot do that", role=identity.role)
            )
        if not identity.has_scope(*scopes):
            needed = scopes[-1] if scopes else Scope.ADMINISTER
            raise ForbiddenError(
                say("scope_missing", "the token lacks the scope {scope}", scope=needed)
            )
        return identity

    return Depends(check)


_ADMINS, _STAFF = [Role.ADMIN], [Role.ADMIN, Role.ENROLLER]
Admin = Annotated[Identity, _allowing(_ADMINS)]
Staff = Annotated[Identity, _allowing(_STAFF)]
Installer = Annotated[Identity, _allowing([Role.INSTALLER])]
AdminOrInstaller = Annotated[Identity, _allowing([Role.ADMIN, Role.INSTALLER])]
# These also admit tokens of a lesser scope.
Reader = Annotated[Identity, _allowing(_ADMINS, Scope.READ)]
PeopleReader = Annotated[Identity, _allowing(_STAFF, Scope.PEOPLE, Scope.READ)]
PeopleEditor = Annotated[Identity, _allowing(_STAFF, Scope.PEOPLE)]
Importer = Annotated[Identity, _allowing(_ADMINS, Scope.PEOPLE)]
DoorReader = Annotated[Identity, _allowing([Role.ADMIN, Role.INSTALLER], Scope.DOOR, Scope.READ)]
DoorKeeper = Annotated[Identity, _allowing(_ADMINS, Scope.DOOR)]
# Only these admit a session whose screen has been handed to someone who is being enrolled.
AnyoneEvenHandedOver = Annotated[Identity, _EVEN_HANDED_OVER]
StaffEvenHandedOver = Annotated[Identity, _allowing(_STAFF, caller=_EVEN_HANDED_OVER)]
