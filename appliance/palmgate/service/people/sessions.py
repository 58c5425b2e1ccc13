"""Signing in, and knowing who is behind a session or an API token."""

import secrets
import threading
from collections.abc import Collection
from dataclasses import dataclass, replace

from palmgate.access.people import PersonError, clean_id
from palmgate.access.roles import ForbiddenError, NotSignedInError, Role, Scope, TooManyTriesError
from palmgate.phrases import say
from palmgate.service.hands.handover import HANDED_OVER, Handover, Subject
from palmgate.service.kiosk.lockouts import SETUP_CODE, SiteLockouts, guessed_at
from palmgate.service.people.admins import may_sign_in
from palmgate.service.people.staff import digest
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.holds import Held
from palmgate.store.schema import Person

INSTALLER_IDLE_S = 600.0
HANDED_OVER_S = 600.0  # without the password, however often the screen is touched
WRONG_SIGN_IN = say("wrong_sign_in", "wrong ID or password")


@dataclass(frozen=True)
class Identity:
    id: str
    role: Role
    actor: str  # for the log
    key: str  # of the session or token
    idle_s: float = 0.0  # after which a session ends
    scopes: Collection[str] = (Scope.ADMINISTER,)
    handover: Handover | None = None

    def has_scope(self, *any_of: Scope) -> bool:
        return any(scope in self.scopes for scope in (*any_of, Scope.ADMINISTER))


@dataclass
class _Session:
    person_uuid: str | None  # none for the installer
    secret_hash: str  # the session ends when this changes
    active_at: float
    is_desk: bool = False
    handover: Handover | None = None
    attended_at: float = 0.0  # when its owner was last known to be at the screen


class Sessions:
    """Who is signed in. Screen and network each have one, so neither can lock out the other."""

    def __init__(self, site: Site, lockouts: SiteLockouts, place: str) -> None:
        self._site, self._lockouts, self._place = site, lockouts, place
        self._password_kind = f"{place} password"
        self._now = site.clock.system.uptime_s
        self._sessions: dict[str, _Session] = {}
        self._guess_lock = threading.Lock()  # so that guesses cannot outrun their count
        self._handover_lock = threading.Lock()

    def sign_in(self, typed_id: str, password: str, *, is_desk: bool = False) -> str:
        return self._start(*self._check_password(typed_id, password), is_desk=is_desk)

    def sign_in_installer(self, code: str) -> str:
        stored = self._site.state.facts.get(facts.SETUP_CODE)
        checked = self._try(
            SETUP_CODE,
            "",
            None,
            stored,
            code.replace(" ", ""),
            say("wrong_setup_code", "wrong setup code"),
        )
        # They are about to set a password, and then to sign in with it.
        with self._site.decision_lock:
            self._lockouts.end_common_pause(self._password_kind)
        return self._start(None, checked)

    def hand_over(self, identity: Identity, subject: Subject) -> Handover:
        """From now on the session can only enroll that person, until it is taken back."""
        if (live := self._sessions.get(identity.key)) is None:
            raise ForbiddenError(
                say("token_cannot_enroll", "an API token cannot enroll: sign in with a password")
            )
        with self._handover_lock:
            if live.handover is None:
                live.attended_at, live.handover = self._now(), Handover(subject)
            live.handover.require_subject(subject)
            return live.handover

    def take_back(self, identity: Identity, password: str) -> None:
        """End a hand-over, and its enrollment."""
        self.check_password(identity, password)
        with self._handover_lock:
            if (live := self._sessions.get(identity.key)) and live.handover:
                live.handover.end_enrollment()
                live.handover = None

    def check_password(self, identity: Identity, password: str) -> None:
        """Check the password again, since someone else has used the screen after the sign-in."""
        try:
            self._check_password(identity.id, password)
        except NotSignedInError:
            raise ForbiddenError(say("wrong_password", "wrong password")) from None
        if live := self._sessions.get(identity.key):
            live.attended_at = self._now()

    def sign_out(self, identity: Identity) -> None:
        if (live := self._sessions.pop(identity.key, None)) and live.handover:
            live.handover.end_enrollment()

    def identify(
        self, token: str, *, is_activity: bool, may_be_handed_over: bool = False
    ) -> Identity:
        """Whose session or token this is. It reads the database, so a removal holds at once."""
        key = digest(token)
        live = self._sessions.get(key)
        with self._site.state.records() as records:
            is_revoked = self._site.state.holds.has(Held.REVOCATION, key)
            stored = None if live or is_revoked else records.token(key)
            owner = live or stored
            person = (
                records.person_by_uuid(owner.person_uuid) if owner and owner.person_uuid else None
            )
        if person and person.role and may_sign_in(self._site, person):
            actor = f"{self._place_of(live) if live else 'token'}:{person.id}"
            scopes = stored.scopes if stored else Identity.scopes
            idle_s = self._idle_s(live) if live else 0
            identity = Identity(person.id, Role(person.role), actor, key, idle_s, scopes)
            secret_hash = person.password_hash
        elif live and live.person_uuid is None:
            identity = Identity("", Role.INSTALLER, Role.INSTALLER, key, self._idle_s(live))
            secret_hash = self._site.state.facts.get(facts.SETUP_CODE)
        else:
            raise NotSignedInError(say("sign_in_first", "sign in first"))
        if live is None:
            return identity
        if secret_hash != live.secret_hash or self._has_lapsed(live):
            self.sign_out(identity)
            raise NotSignedInError(say("signed_out", "signed out: sign in again"))
        if (handover := live.handover) and not may_be_handed_over:
            raise ForbiddenError(HANDED_OVER)
        if is_activity:
            live.active_at = self._now()
        return replace(identity, handover=handover)

    def _has_lapsed(self, session: _Session) -> bool:
        now = self._now()
        is_deserted = session.handover is not None and now - session.attended_at > HANDED_OVER_S
        return is_deserted or now - session.active_at > self._idle_s(session)

    def _check_password(self, typed_id: str, password: str) -> tuple[Person | None, str]:
        try:
            person_id = clean_id(typed_id)
        except PersonError:
            raise NotSignedInError(WRONG_SIGN_IN) from None
        with self._site.state.records() as records:
            person = records.lookup_person(person_id)
        staff = person if person and may_sign_in(self._site, person) else None
        stored = staff.password_hash if staff else None
        kind = self._password_kind
        return staff, self._try(kind, person_id, staff, stored, password, WRONG_SIGN_IN)

    def _try(
        self,
        kind: str,
        typed_id: str,
        person: Person | None,
        stored: str | None,
        typed: str,
        wrong: str,
    ) -> str:
        """Check a secret under the lockout, and return the hash that matched."""
        site = self._site
        subject = guessed_at(typed_id, stored)
        with self._guess_lock:
            with site.decision_lock:
                if self._lockouts.secret_pause_s(kind, subject):
                    raise TooManyTriesError(
                        say("too_many_tries", "too many tries: wait a few minutes")
                    )
            matches = site.state.secrets.matches(stored, typed)
            site.journal.record(
                site.journal.entry(
                    Event.SIGN_IN,
                    self._place,
                    person,
                    say("accepted", "accepted") if matches else wrong,
                )
            )
            with site.decision_lock:
                if not (matches and stored):
                    self._lockouts.secret_failed(kind, subject, person)
                    raise NotSignedInError(wrong)
                self._lockouts.secret_passed(kind, subject)
        return stored

    def _start(self, person: Person | None, secret_hash: str, *, is_desk: bool = False) -> str:
        token, now = secrets.token_urlsafe(32), self._now()
        with self._guess_lock:
            self._sessions = {
                key: each
                for key, each in self._sessions.copy().items()
                if now - each.active_at < 2 * self._idle_s(each)
            }
            self._sessions[digest(token)] = _Session(
                person.uuid if person else None, secret_hash, now, is_desk
            )
        return token

    def _place_of(self, session: _Session) -> str:
        """The desk's pages may also be opened on the kiosk itself, or through a tunnel to it."""
        return "desk" if session.is_desk else self._place

    def _idle_s(self, session: _Session) -> float:
        web = self._site.settings.web
        if session.person_uuid is None:
            return INSTALLER_IDLE_S
        return web.desk_idle_s if session.is_desk else web.idle_s


def require_power_over(site: Site, identity: Identity, person_id: str) -> None:
    """Let only admins change staff: with an admin's hand or PIN, one comes in as them."""
    with site.state.records() as records:
        person = records.lookup_person(person_id)
    if person and person.role and not (identity.role is Role.ADMIN and identity.has_scope()):
        raise ForbiddenError(
            say("staff_need_admin", "only an admin can change an admin or an enroller")
        )
