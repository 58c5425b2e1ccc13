"""Roles and API tokens."""

from fastapi import APIRouter
from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from palmgate.access.roles import Role, Scope
from palmgate.service.people import staff
from palmgate.web.context import Admin, TheSite

routes = APIRouter(tags=["staff"])


class WantedToken(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    scope: Scope | list[Scope] = Field(default=[], validation_alias=AliasChoices("scope", "scopes"))


class WantedRole(BaseModel):
    model_config = ConfigDict(extra="forbid")

    role: Role | None  # null ends it
    password: str | None = None


@routes.put("/person/role")
def set_role(
    site: TheSite,
    who: Admin,
    id: str,
    wanted: WantedRole,
) -> None:
    staff.set_role(site, id, wanted.role, wanted.password, who.actor)


@routes.get("/tokens")
def list_tokens(site: TheSite, _: Admin) -> list[staff.TokenRecord]:
    return staff.list_tokens(site)


@routes.post("/tokens")
def create_token(site: TheSite, who: Admin, wanted: WantedToken) -> dict[str, str]:
    """Make a token, which is shown only this once. Without a `scope`, it can only read."""
    scopes = [wanted.scope] if isinstance(wanted.scope, Scope) else wanted.scope
    return {"token": staff.create_token(site, who.id, wanted.name, scopes, who.actor)}


@routes.delete("/tokens")
def revoke_token(site: TheSite, who: Admin, id: str) -> None:
    staff.revoke_token(site, id, who.actor)
