"""What is left to a session once its screen is turned to the person who is to be enrolled."""

import threading
from dataclasses import dataclass

from palmgate.access.people import UnknownPersonError
from palmgate.access.roles import ForbiddenError
from palmgate.phrases import say
from palmgate.service.hands.guided_enrollment import GuidedEnrollment
from palmgate.service.people import people
from palmgate.service.site.site import Site

HANDED_OVER = say("handed_over", "the screen was handed to someone else: that needs the password")
NO_SAVED_HAND = say("hand_not_saved", "a PIN can be chosen once the hand is saved")


@dataclass(frozen=True)
class Subject:
    """Who is to be enrolled, as the admin entered it."""

    id: str
    is_new: bool
    name: str | None = None
    group: str | None = None


class Handover:
    """One person's enrollment: their hands, one after the other, and a first PIN."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.enrollment: GuidedEnrollment | None = None
        self._is_hand_saved = self._is_pin_chosen = False
        self._pin_lock = threading.Lock()  # so that two PINs cannot both be the first

    def require_subject(self, subject: Subject) -> None:
        if subject != self.subject:
            raise ForbiddenError(HANDED_OVER)

    def note_saved_hand(self) -> None:
        """The person exists now, with their name and group, so the other hand brings neither."""
        self.subject, self._is_hand_saved = Subject(self.subject.id, is_new=False), True

    def end_enrollment(self) -> None:
        if self.enrollment:
            self.enrollment.cancel()

    def set_pin(self, site: Site, pin: str, actor: str, *, has_password: bool) -> None:
        if not self._is_hand_saved:
            raise ForbiddenError(NO_SAVED_HAND)
        with self._pin_lock:
            if not (has_password or self._may_choose_pin(site)):
                raise ForbiddenError(
                    say("pin_needs_password", "this PIN needs an admin's password")
                )
            people.set_pin(site, self.subject.id, pin, False, actor)
            self._is_pin_chosen = True

    def _may_choose_pin(self, site: Site) -> bool:
        """Only a first PIN, and none that would open the door without the hand."""
        try:
            person = people.get_person(site, self.subject.id)
        except UnknownPersonError:  # only the hub knows them, and whether they have a PIN
            return False
        until = person.no_hand_until
        needs_no_hand = until is not None and until >= site.local_time().date()
        return not (self._is_pin_chosen or person.has_pin or needs_no_hand)
