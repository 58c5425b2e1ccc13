"""A hub's doors and clashes, and a kiosk's joining of a hub."""

from typing import Annotated

from fastapi import APIRouter, Body

from palmgate.service.hub import clashes, doors
from palmgate.service.uplink import joining
from palmgate.web.admin.data import stick_file
from palmgate.web.context import Admin, AdminOrInstaller, DoorReader, Reader, TheParts, TheSite

routes = APIRouter(tags=["hub"])
joining_routes = APIRouter(tags=["hub"])  # on the kiosk itself only

Everyone = Annotated[bool, Body(embed=True)]
MAX_INVITATION_BYTES = 10_000


@routes.get("/doors")
def list_doors(site: TheSite, _: DoorReader) -> list[doors.DoorRecord]:
    return doors.list_doors(site)


@routes.post("/doors")
def invite(
    site: TheSite, who: Admin, name: str, everyone: Annotated[bool | None, Body(embed=True)] = None
) -> doors.Invited:
    """The invitation is shown this once. By default, it is for whom the kiosk before it was."""
    return doors.invite(site, name, everyone, who.actor)


@routes.patch("/doors")
def set_for_everyone(site: TheSite, who: Admin, name: str, everyone: Everyone) -> None:
    doors.set_for_everyone(site, name, everyone, who.actor)


@routes.delete("/doors")
def revoke(site: TheSite, who: Admin, name: str) -> list[doors.HeldPerson]:
    """Answers whose data it may hold."""
    return doors.revoke(site, name, who.actor)


@routes.get("/clashes")
def list_clashes(site: TheSite, _: Reader) -> list[clashes.ClashRecord]:
    return clashes.list_clashes(site)


@routes.post("/clashes")
def settle(
    site: TheSite,
    who: Admin,
    id: str,
    how: Annotated[clashes.Settlement, Body()],
    new_id: Annotated[str | None, Body()] = None,
) -> None:
    clashes.settle(site, id, how, new_id, who.actor)


@joining_routes.post("/join")
def join(
    parts: TheParts,
    site: TheSite,
    who: AdminOrInstaller,
    invitation: Annotated[str, Body()] = "",
    file: Annotated[str | None, Body()] = None,
) -> dict[str, str]:
    """By a typed invitation, or by a text file on the stick. The daemon then starts again."""
    if file:
        with stick_file(parts.host, "invitations", file) as path, path.open("rb") as source:
            # It is ASCII, so without its zero bytes Notepad's UTF-16 reads the same.
            invitation = (
                source.read(MAX_INVITATION_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
            )
    return {"door": joining.join(site, invitation, who.actor)}
