"""Enrollment on the platform, which only the kiosk itself offers."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from palmgate.access.people import PersonError, clean_id, clean_name
from palmgate.recognition.placements import EnrollmentError
from palmgate.service.enrollment import Enrollee
from palmgate.service.guided_enrollment import EnrollmentView, GuidedEnrollment
from palmgate.service.people import lookup_person
from palmgate.service.sessions import require_power_over
from palmgate.web.context import Parts, Staff, TheParts, TheSite, TheToken

routes = APIRouter(prefix="/enrollment", tags=["enrollment"])


class Wanted(BaseModel):
    id: str
    is_new: bool  # so that a mistyped ID cannot put a hand on someone else
    agreed_to: str
    name: str | None = None
    group: str | None = None


@routes.post("")
def start(parts: TheParts, site: TheSite, token: TheToken, _: Staff, wanted: Wanted) -> None:
    if wanted.agreed_to != site.settings.privacy.consent_text:
        raise EnrollmentError("the person must agree to the site's present consent text")
    person_id = clean_id(wanted.id)

    def authorize() -> str:
        who = parts.sessions.identify(token, is_activity=True)
        require_power_over(site, who, person_id)
        with site.state.database.session() as session:
            if wanted.is_new == (lookup_person(session, person_id) is not None):
                raise PersonError(
                    f"the ID {person_id!r} is {'taken' if wanted.is_new else 'unknown'}"
                )
        return who.actor

    authorize()
    name = wanted.name and clean_name(wanted.name)
    enrollee = Enrollee(person_id, wanted.agreed_to, name, replace=True, group=wanted.group)
    parts.kiosk.end_tasks()
    parts.kiosk.enrollment = GuidedEnrollment(site, enrollee, authorize)


@routes.get("")
def watch(parts: TheParts, _: Staff) -> EnrollmentView:
    """Ask this every second or so: an enrollment that nobody watches ends."""
    return _active(parts).watch()


@routes.post("/another")
def want_another(parts: TheParts, _: Staff) -> None:
    _active(parts).want_another()


@routes.delete("")
def end(parts: TheParts, _: Staff) -> None:
    if parts.kiosk.enrollment:
        parts.kiosk.enrollment.cancel()


def _active(parts: Parts) -> GuidedEnrollment:
    if (enrollment := parts.kiosk.enrollment) and enrollment.is_active:
        return enrollment
    raise HTTPException(404, "no enrollment is under way")
