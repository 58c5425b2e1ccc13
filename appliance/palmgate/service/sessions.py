"""Signing in, and knowing who is behind a session or an API token."""

import secrets
import threading
from dataclasses import dataclass
from datetime import date

from palmgate.access.people import PersonError, clean_id
from palmgate.access.pins import secret_matches
from palmgate.access.roles import ForbiddenError, NotSignedInError, Role, TooManyTriesError
from palmgate.service.guard import Guard
from palmgate.service.people import lookup_person, pin_pepper
from palmgate.service.site import Site
from palmgate.service.staff import SETUP_CODE_FACT, digest
from palmgate.store.audit import Event
from palmgate.store.tables import Person, Token

INSTALLER_IDLE_S = 600.0


@dataclass(frozen=True)
class Identity:
    id: str
    role: Role
    actor: str  # for the log
    key: str  # of the session or token


@dataclass
class _Session:
    person_uuid: str | None  # none for the installer
    secret_hash: str  # the session ends when this changes
    active_at: float


class Sessions:
    """One for the touchscreen and one for the network, so that neither can lock out the other."""

    def __init__(self, site: Site, guard: Guard, place: str) -> None:
        self._site, self._guard, self._place = site, guard, place
        self._now = site.clock.system.uptime_s
        self._sessions: dict[str, _Session] = {}
        self._trying = threading.Lock()  # one at a time, so that guesses cannot outrun the count

    def sign_in(self, typed_id: str, password: str) -> str:
        try:
            person_id = clean_id(typed_id)
        except PersonError:
            raise NotSignedInError("wrong ID or password") from None
        with self._site.state.database.session() as session:
            person = lookup_person(session, person_id)
        staff = person if person and self._may_sign_in(person) else None
        stored = staff.password_hash if staff else None
        return self._try(
            f"{self._place} password", person_id, staff, stored, password, "ID or password"
        )

    def sign_in_installer(self, code: str) -> str:
        stored = self._site.state.fact(SETUP_CODE_FACT) or None
        return self._try("setup code", "", None, stored, code.replace(" ", ""), "setup code")

    def sign_out(self, identity: Identity) -> None:
        self._sessions.pop(identity.key, None)

    def idle_s(self, role: Role) -> float:
        return INSTALLER_IDLE_S if role is Role.INSTALLER else self._site.settings.web.idle_s

    def identify(self, token: str, *, is_activity: bool) -> Identity:
        """Asks the database each time, so that a removal or suspension holds at once."""
        key = digest(token)
        live = self._sessions.get(key)
        with self._site.state.database.session() as session:
            stored = None if live else session.get(Token, key)
            owner = live or stored
            person = session.get(Person, owner.person_uuid) if owner and owner.person_uuid else None
        if person and person.role and self._may_sign_in(person):
            actor = f"{'token' if stored else self._place}:{person.id}"
            identity, secret_hash = (
                Identity(person.id, Role(person.role), actor, key),
                person.password_hash,
            )
        elif live and live.person_uuid is None:
            identity = Identity("", Role.INSTALLER, Role.INSTALLER, key)
            secret_hash = self._site.state.fact(SETUP_CODE_FACT)
        else:
            raise NotSignedInError("sign in first")
        if live:
            if secret_hash != live.secret_hash or self._now() - live.active_at > self.idle_s(
                identity.role
            ):
                self.sign_out(identity)
                raise NotSignedInError("signed out: sign in again")
            if is_activity:
                live.active_at = self._now()
        return identity

    def _may_sign_in(self, person: Person) -> bool:
        today = (
            self._site.clock.now()
            .last_trusted.astimezone(self._site.settings.site.time_zone)
            .date()
        )
        in_date = (person.valid_from or date.min) <= today <= (person.valid_until or date.max)
        return person.role is not None and person.suspended_by is None and in_date

    def _try(
        self,
        kind: str,
        subject: str,
        person: Person | None,
        stored: str | None,
        typed: str,
        what: str,
    ) -> str:
        site, person_id = self._site, person.id if person else None
        with self._trying:
            with site.turn:
                if self._guard.secret_paused(kind, subject):
                    raise TooManyTriesError("too many tries: wait a few minutes")
            matches = secret_matches(stored, typed, pin_pepper(site))
            site.note(
                site.happening(
                    Event.SIGN_IN,
                    self._place,
                    person_id,
                    "accepted" if matches else f"wrong {what}",
                )
            )
            with site.turn:
                if not (matches and stored):
                    self._guard.secret_failed(kind, subject, person_id)
                    raise NotSignedInError(f"wrong {what}")
                self._guard.secret_passed(kind, subject)
            token, oldest = secrets.token_urlsafe(32), self._now() - 2 * max(map(self.idle_s, Role))
            self._sessions = {
                key: each for key, each in self._sessions.copy().items() if each.active_at > oldest
            }
            self._sessions[digest(token)] = _Session(
                person.uuid if person else None, stored, self._now()
            )
        return token


def require_power_over(site: Site, identity: Identity, person_id: str) -> None:
    """An enroller who could change an admin's hand, PIN or card could come in as them."""
    with site.state.database.session() as session:
        person = lookup_person(session, person_id)
    if person and person.role and identity.role is not Role.ADMIN:
        raise ForbiddenError("only an admin can change an admin or an enroller")
