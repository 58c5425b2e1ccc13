"""Admins and enrollers: their passwords, API tokens, and the code that makes the first one."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_name
from palmgate.access.roles import Role, Scope
from palmgate.errors import NotFoundError
from palmgate.phrases import joined, say
from palmgate.service.people.admins import keeping_an_admin, refuse_last_admin
from palmgate.service.people.editor import Editor
from palmgate.service.site.forwarding import refuse_at_a_door
from palmgate.service.site.site import Site
from palmgate.service.site.withdrawing import hold
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.holds import Held
from palmgate.store.plan import Change
from palmgate.store.schema import Person, Token

SETUP_CODE_DIGITS = 10
PASSWORD_LENGTHS = range(8, 201)
_ROLE_IS = {
    Role.ADMIN: say("made_admin", "role = admin"),
    Role.ENROLLER: say("made_enroller", "role = enroller"),
}
_PASSWORD_SET = say("password_set", "password set")


@dataclass(frozen=True)
class TokenRecord:
    id: str
    name: str
    owner: str
    created_at: datetime
    scopes: list[str]


def digest(token: str) -> str:
    """A token's stored form. A fast hash is enough for 256 random bits."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def set_role(
    site: Site, person_id: str, role: Role | None, password: str | None, actor: str
) -> None:
    """Give or end a role. A new password, or the role's end, ends their sessions and tokens."""
    refuse_at_a_door(site)
    if role is Role.INSTALLER:
        raise PersonError(say("no_such_role", "a person can be an admin or an enroller"))
    if role is None:
        _clear_role(site, person_id, actor)
        return
    with site.journal.transaction() as change, keeping_an_admin(site, change):
        person = change.find_person(person_id)
        _give_role(site, change, person, role, password)
        reason = joined([_ROLE_IS[role], *[_PASSWORD_SET] * bool(password)])
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))


def new_setup_code(site: Site, actor: str) -> str:
    code = f"{secrets.randbelow(10**SETUP_CODE_DIGITS):0{SETUP_CODE_DIGITS}}"
    set_setup_code(site, code, actor)
    return code


def set_setup_code(site: Site, code: str, actor: str) -> None:
    with site.journal.transaction(
        site.journal.entry(Event.CHANGED, actor, reason=say("setup_code_made", "setup code made"))
    ):
        site.state.facts.set(facts.SETUP_CODE, site.state.secrets.hash(code))


def make_admin(site: Site, person_id: str, name: str, password: str, actor: str) -> None:
    """Make an admin, and use up any setup code. A known person keeps their hands."""
    refuse_at_a_door(site)
    with site.administering(), site.journal.transaction() as change:
        editor = Editor(site, change, actor)
        person = change.lookup_person(person_id) or editor.add(person_id, Details())[0]
        unlimited = Details(
            name=name or person.name, suspended=False, valid_from=None, valid_until=None
        )
        person.visitor_since = person.pass_digest = None  # a pass would have to end
        editor.apply(person, unlimited)
        _give_role(site, change, person, Role.ADMIN, password)
        site.state.facts.set(facts.SETUP_CODE, None)
        reason = joined([_ROLE_IS[Role.ADMIN], _PASSWORD_SET])
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))


def make_admin_by_code(site: Site, person_id: str, name: str, password: str) -> None:
    make_admin(site, person_id, name, password, Role.INSTALLER)


def check_password(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise PersonError(
            say(
                "password_length",
                "a password has {least} to {most} characters",
                least=PASSWORD_LENGTHS[0],
                most=PASSWORD_LENGTHS[-1],
            )
        )
    return password


def create_token(site: Site, person_id: str, name: str, scopes: list[Scope], actor: str) -> str:
    """Make an API token, and return its secret. Without `scopes`, it can only read."""
    token, name = secrets.token_urlsafe(32), clean_name(name)
    granted = sorted(set(map(str, scopes or [Scope.READ])))
    with site.journal.transaction() as change:
        if not (owner := change.find_person(person_id)).role:
            raise PersonError(
                say("token_needs_role", "only an admin or an enroller can own a token")
            )
        now = site.clock.now().wall
        change.add(
            Token(
                digest=digest(token),
                name=name,
                person_uuid=owner.uuid,
                created_at=now,
                scopes=granted,
            )
        )
        reason = say(
            "token_made", "token made: {name} ({scopes})", name=name, scopes=", ".join(granted)
        )
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, owner, reason))
    return token


def list_tokens(site: Site) -> list[TokenRecord]:
    with site.state.records() as records:
        return [
            TokenRecord(t.digest, t.name, owner, t.created_at, t.scopes)
            for t, owner in records.tokens()
        ]


def revoke_token(site: Site, token_id: str, actor: str) -> None:
    with site.state.records() as records:
        if not (token := records.token(token_id)):
            raise NotFoundError(say("unknown_token", "there is no such token"))
    entry = site.journal.entry(
        Event.CHANGED, actor, reason=say("token_revoked", "token revoked: {name}", name=token.name)
    )
    hold(site, Held.REVOCATION, [token.digest], entry)


def _clear_role(site: Site, person_id: str, actor: str) -> None:
    with site.administering():
        with site.state.records() as records:
            person = records.find_person(person_id)
            refuse_last_admin(site, records, person)
        entry = site.journal.entry(
            Event.CHANGED, actor, person, say("role_cleared", "role cleared")
        )
        hold(site, Held.DEMOTION, [person.uuid], entry)


def _give_role(
    site: Site, change: Change, person: Person, role: Role, password: str | None
) -> None:
    if password is not None or person.password_hash is None:
        person.password_hash = site.state.secrets.hash(check_password(password or ""))
        change.drop_tokens(person)
    person.role = role
    change.name(person.uuid, "role", "password_hash")
