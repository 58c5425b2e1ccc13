"""Enrollment on the platform, which only the kiosk itself offers."""

from dataclasses import dataclass

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from palmgate.access.people import clean_id, clean_name
from palmgate.access.roles import ForbiddenError
from palmgate.phrases import say
from palmgate.recognition.placements import EnrollmentError
from palmgate.service.hands.enrollment import Enrollee, ask_if_unlisted
from palmgate.service.hands.guided_enrollment import EnrollmentView, GuidedEnrollment
from palmgate.service.hands.handover import NO_SAVED_HAND, Handover, Subject
from palmgate.service.people.people import refuse_taken_id
from palmgate.service.people.sessions import Identity, require_power_over
from palmgate.service.site.site import Site
from palmgate.vision.side import Side
from palmgate.web.context import Staff, StaffEvenHandedOver, TheParts, TheSite

routes = APIRouter(prefix="/enrollment", tags=["enrollment"])


class Entered(BaseModel):
    id: str
    is_new: bool  # so that a mistyped ID cannot put a hand on someone else
    name: str | None = None
    group: str | None = None

    def subject(self) -> Subject:
        name = clean_name(self.name) if self.name else None
        return Subject(clean_id(self.id), self.is_new, name, self.group or None)


class Wanted(Entered):
    agreed_to: str
    guardian: str | None = None  # who consents for a child
    side: Side | None = None  # for "the other hand"


class Confirmation(BaseModel):
    password: str
    replace: bool = False  # agrees to what the view's `replaces` warns of


class ChosenPin(BaseModel):
    pin: str
    password: str | None = None  # for any but a first PIN


@dataclass(frozen=True)
class Saved:
    is_known_here: bool  # a door of a hub is told only of those who may use it


@routes.post("/handover")
def hand_over(parts: TheParts, site: TheSite, who: Staff, entered: Entered) -> None:
    """Call this before the screen is turned. The session can then only enroll that person."""
    subject = entered.subject()
    _require_enrollable(site, who, subject.id, subject.is_new)
    parts.sessions.hand_over(who, subject)


@routes.post("")
def start(
    parts: TheParts,
    site: TheSite,
    who: StaffEvenHandedOver,
    wanted: Wanted,
    confirm: bool = False,
    dry_run: bool = False,
) -> None:
    """Hands the session over. A new ID that is on no member list is 409, unless it is confirmed."""
    subject = wanted.subject()
    if who.handover:  # first, or the other refusals would tell which IDs exist
        who.handover.require_subject(subject)
    if wanted.agreed_to != site.settings.consent_text:
        raise EnrollmentError(
            say("consent_needed", "the person must agree to the site's present consent text")
        )
    _require_enrollable(site, who, subject.id, subject.is_new)
    if not confirm:
        ask_if_unlisted(site, subject.id)
    guardian = wanted.guardian and clean_name(wanted.guardian)
    enrollee = Enrollee(
        subject.id, wanted.agreed_to, subject.name, False, subject.group, guardian, is_unlisted=True
    )
    if not dry_run:
        handover = parts.sessions.hand_over(who, subject)
        handover.enrollment = GuidedEnrollment(site, enrollee, subject.is_new, wanted.side)
        parts.kiosk.end_tasks()
        parts.kiosk.enrollment = handover.enrollment


@routes.post("/confirm")
def confirm(parts: TheParts, site: TheSite, who: StaffEvenHandedOver, given: Confirmation) -> Saved:
    """Saves the hand. It takes the password, and the session stays handed over."""
    handover, enrollment = _under_way(who)
    person_id = enrollment.enrollee.id
    parts.sessions.check_password(who, given.password)
    _require_enrollable(site, who, person_id, enrollment.is_new)
    enrollment.confirm(who.actor, may_replace=given.replace)
    handover.note_saved_hand()
    return Saved(is_known_here=site.state.roster.by_id(person_id) is not None)


@routes.put("/pin")
def set_pin(parts: TheParts, site: TheSite, who: StaffEvenHandedOver, given: ChosenPin) -> None:
    """Whoever has just been enrolled may choose a first PIN, once. Any other takes the password."""
    if who.handover is None:
        raise ForbiddenError(NO_SAVED_HAND)
    if given.password is not None:
        parts.sessions.check_password(who, given.password)
    require_power_over(site, who, who.handover.subject.id)
    who.handover.set_pin(site, given.pin, who.actor, has_password=given.password is not None)


@routes.get("")
def watch(who: StaffEvenHandedOver) -> EnrollmentView:
    """Ask this every second or so: an enrollment that nobody watches ends."""
    _, enrollment = _under_way(who)
    return enrollment.watch()


@routes.post("/another")
def want_another(who: StaffEvenHandedOver) -> None:
    _, enrollment = _under_way(who)
    enrollment.want_another()


@routes.delete("")
def end(who: StaffEvenHandedOver) -> None:
    """The session stays handed over."""
    if who.handover:
        who.handover.end_enrollment()


def _require_enrollable(site: Site, who: Identity, person_id: str, is_new: bool) -> None:
    require_power_over(site, who, person_id)
    with site.state.records() as records:
        refuse_taken_id(records, person_id) if is_new else records.find_person(person_id)


def _under_way(who: Identity) -> tuple[Handover, GuidedEnrollment]:
    """Only the session's own enrollment."""
    if who.handover and (enrollment := who.handover.enrollment) and enrollment.is_active:
        return who.handover, enrollment
    raise HTTPException(404, say("no_enrollment", "no enrollment is under way"))
