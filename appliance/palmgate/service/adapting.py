"""Keep what a hand teaches at the door, and undo it."""

import logging
from dataclasses import dataclass

from sqlalchemy import select

from palmgate.recognition.adaptation import adapted
from palmgate.recognition.probe import Probe
from palmgate.service.hands import find_hand
from palmgate.service.people import find_person
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import EnrolledHand, SealedPart
from palmgate.store.templates import Part

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Match:
    key: str
    probe: Probe
    score: float | None


def learn(site: Site, match: Match) -> None:
    """From a hand that was let in, once a day at most. Call it while holding the site's turn."""
    gallery, today = site.hands.gallery, site.clock.now().wall.date()
    if not site.settings.recognition.adapt or match.key not in gallery.index:
        return
    try:
        if site.state.templates.adapted(match.key)[1] == today:
            return
        if prototypes := adapted(gallery, match.probe, match.key):
            with site.state.change() as change:
                hand = find_hand(change.session, match.key)
                site.state.templates.save_adapted(change.session, hand, prototypes, today)
    except Exception as error:  # the door is open by now, and must not be logged as denied
        logger.warning("a template was not adapted: %s", error)


def undo_adaptation(site: Site, person_id: str | None, actor: str) -> int:
    """Back to the enrollment, for one person or everyone. Returns how many hands had adapted."""
    query = select(EnrolledHand.uuid).join(SealedPart).where(SealedPart.part == Part.ADAPTED)
    with site.state.database.session() as session:
        person = None if person_id is None else find_person(session, person_id)
        keys = session.scalars(
            query.where(EnrolledHand.person_uuid == person.uuid) if person else query
        ).all()
    site.log(
        site.happening(Event.CHANGED, actor, person.id if person else None, "adaptation undone")
    )
    for key in keys:  # one at a time, so that the door keeps answering
        with site.turn, site.state.change() as change:
            site.state.templates.drop_adapted(change.session, key)
    return len(keys)
