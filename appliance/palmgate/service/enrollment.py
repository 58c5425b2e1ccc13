"""Enroll one hand, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from sqlalchemy.orm import Session

from palmgate.access.details import Details
from palmgate.access.people import clean_id, clean_name
from palmgate.recognition.decision import Outcome
from palmgate.recognition.model import HandModel, train
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.placements import EnrollmentError
from palmgate.recognition.probe import Probe
from palmgate.service.editing import Editor
from palmgate.service.hands import DamagedHandError
from palmgate.service.people import folded, lookup_person, new_person
from palmgate.service.recognizing import decide, owner_of
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import EnrolledHand, Person
from palmgate.vision.hand import Hand

KEPT_PLACEMENTS = 5  # more would pass the budget of 300 KB a hand
MAX_AWAITED_HANDS = 5


@dataclass(frozen=True)
class Enrollee:
    id: str
    consent_text: str  # as it was shown to them, and agreed before the first photo
    name: str | None = None  # none keeps a known person's name
    replace: bool = False  # allows a different hand to take the place of one on the same side
    group: str | None = None


@dataclass(frozen=True)
class Enrolled:
    id: str
    side: str
    placements: int
    replaced: bool


def enroll(site: Site, enrollee: Enrollee, placements: Sequence[Hand], actor: str) -> Enrolled:
    """The placements must have passed `check_placements`."""
    person_id = clean_id(enrollee.id)
    count = min(len(placements), KEPT_PLACEMENTS)
    kept = [placements[step * len(placements) // count] for step in range(count)]
    model = train(kept)  # before taking the turn, so that the door keeps answering
    side = str(model.entry.side)
    with site.turn:
        with site.state.database.session() as session:
            person = lookup_person(session, person_id)
            own = {hand.side: hand.uuid for hand in person.hands} if person else {}
        recognized = refuse_anothers_hand(site, person_id, kept)
        discards = side in own and not recognized
        if discards and not (enrollee.replace or _is_damaged(site, own[side])):
            raise EnrollmentError(
                f"{person_id} already has a different {side} hand: "
                "check the ID, or use --replace to discard that one"
            )
        if person and not (recognized or (enrollee.replace and own.keys() == {side})):
            _refuse_another_name(person, enrollee.name)
        key = _store(site, enrollee, kept, model, actor)
        if person and discards and enrollee.replace:
            site.state.withdrawals.retire_hand(person.uuid, own[side])
        site.hands.update({key: model.entry}, [own[side]] if side in own else [])
    return Enrolled(person_id, side, count, replaced=side in own)


def sides_enrolled(site: Site, person_id: str) -> list[str]:
    with site.state.database.session() as session:
        person = lookup_person(session, person_id)
        return [hand.side for hand in person.hands] if person else []


def _is_damaged(site: Site, key: str) -> bool:
    try:
        site.hands.placements(key)
    except DamagedHandError:
        return True
    return False


def _refuse_another_name(person: Person, name: str | None) -> None:
    """With a hand that the site does not know, it most likely means a mistyped ID."""
    is_blank = person.name == person.id and not person.hands
    if name and not is_blank and folded(clean_name(name)) != folded(person.name):
        raise EnrollmentError(
            f"the ID {person.id} belongs to {person.name}, not {name}: "
            "check the ID, or rename them first with `people edit --name`"
        )


def refuse_anothers_hand(site: Site, person_id: str, placements: Sequence[Hand]) -> bool:
    """Returns whether the hand is already this person's."""
    with site.turn:
        if (waiting := len(site.hands.waiting)) > MAX_AWAITED_HANDS:
            raise EnrollmentError(
                f"{waiting} hands are still being prepared for this release, and this one "
                "cannot be told from them yet: try again later"
            )
        site.hands.rebuild_now(list(site.hands.waiting))
    recognized = False
    for hand in placements:
        with site.turn:
            decision = decide(site, partial(Gallery.identify, probe=Probe(hand)))
            if decision.hand and (owner := owner_of(site, decision.hand)) != clean_id(person_id):
                raise EnrollmentError(f"this hand is already enrolled as {owner}")
        if decision.outcome is Outcome.RETRY and decision.reason:
            raise EnrollmentError(decision.reason.advice)
        recognized |= decision.outcome is Outcome.ACCEPT
    return recognized


def _store(
    site: Site, enrollee: Enrollee, placements: Sequence[Hand], model: HandModel, actor: str
) -> str:
    now, side = site.clock.now(), str(model.entry.side)
    with site.change() as change:
        session = change.session
        person = lookup_person(session, enrollee.id) or new_person(session, enrollee.id, now.wall)
        given = {"name": enrollee.name, "group": enrollee.group}
        details = Details.model_validate({field: text for field, text in given.items() if text})
        Editor(session).apply(person, details)
        for event, reason in (
            (Event.CONSENT, enrollee.consent_text),
            (Event.ENROLLED, f"{side} hand"),
        ):
            change.happenings.append(site.happening(event, actor, person.id, reason))
        return add_hand(site, session, person, placements, model, enrollee.consent_text)


def add_hand(
    site: Site,
    session: Session,
    person: Person,
    placements: Sequence[Hand],
    model: HandModel,
    consent_text: str,
) -> str:
    """In place of any on the same side. Returns its key."""
    now, side = site.clock.now(), str(model.entry.side)
    # The key first: one without a person is harmless, and the reverse would be a loss.
    site.state.keyring.ensure_person_key(person.uuid)
    person.hands = [hand for hand in person.hands if hand.side != side]
    session.flush()
    hand = EnrolledHand(
        uuid=str(uuid4()),
        side=side,
        enrolled_at=now.wall,
        consent_text=consent_text,
        last_used_at=now.steady,
        model_version=0,
    )
    person.hands.append(hand)
    session.flush()
    site.state.templates.save_placements(session, hand, placements)
    site.state.templates.save_model(session, hand, model)
    return hand.uuid
