"""Enroll one hand, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from palmgate.access.people import clean_id, clean_name
from palmgate.recognition.decision import Outcome
from palmgate.recognition.model import HandModel, train
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.placements import EnrollmentError
from palmgate.recognition.probe import Probe
from palmgate.service.people import lookup_person
from palmgate.service.recognizing import decide, owner_of
from palmgate.service.site import Site
from palmgate.store.audit import Event, Happening
from palmgate.store.tables import EnrolledHand, Person
from palmgate.vision.hand import Hand

KEPT_PLACEMENTS = 5  # more would pass the budget of 300 KB a hand
CONSENT_TEXT = (
    "I agree that this site keeps encrypted images of my hand, only to open its door for me. "
    "I can have them erased at any time."
)


@dataclass(frozen=True)
class Enrollee:
    id: str
    name: str | None = None  # none keeps a known person's name
    replace: bool = False  # allows a different hand to take the place of one on the same side


@dataclass(frozen=True)
class Enrolled:
    id: str
    side: str
    placements: int
    replaced: bool


def enroll(site: Site, enrollee: Enrollee, placements: Sequence[Hand], actor: str) -> Enrolled:
    """The placements must have passed `check_placements`, and the person must have consented."""
    person_id = clean_id(enrollee.id)
    name = None if enrollee.name is None else clean_name(enrollee.name)
    count = min(len(placements), KEPT_PLACEMENTS)
    kept = [placements[step * len(placements) // count] for step in range(count)]
    model = train(kept)  # before taking the turn, so that the door keeps answering
    side = str(model.entry.side)
    with site.turn:
        with site.state.database.session() as session:
            person = lookup_person(session, person_id)
            own = {hand.side: hand.uuid for hand in person.hands} if person else {}
        recognized = _refuse_anothers_hand(site, kept, list(own.values()))
        if side in own and not (
            recognized or enrollee.replace or own[side] in site.hands.unreadable
        ):
            raise EnrollmentError(
                f"{person_id} already has a different {side} hand: "
                "check the ID, or use --replace to discard that one"
            )
        key = _store(site, person_id, name, kept, model, actor)
        site.hands.update({key: model.entry}, [own[side]] if side in own else [])
    return Enrolled(person_id, side, count, replaced=side in own)


def _refuse_anothers_hand(site: Site, placements: Sequence[Hand], own: list[str]) -> bool:
    """Returns whether the hand is one of the person's own."""
    recognized = False
    for hand in placements:
        decision = decide(site, partial(Gallery.identify, probe=Probe(hand)))
        if decision.hand and decision.hand not in own:
            raise EnrollmentError(
                f"this hand is already enrolled as {owner_of(site, decision.hand)}"
            )
        if decision.outcome is Outcome.RETRY and decision.reason:
            raise EnrollmentError(decision.reason.advice)
        recognized |= decision.outcome is Outcome.ACCEPT
    return recognized


def _store(
    site: Site,
    person_id: str,
    name: str | None,
    placements: Sequence[Hand],
    model: HandModel,
    actor: str,
) -> str:
    now, side = site.now(), str(model.entry.side)
    with site.state.change(
        Happening(now, Event.ENROLLED, actor, person_id, f"{side} hand")
    ) as session:
        person = lookup_person(session, person_id)
        if person is None:
            person = Person(uuid=str(uuid4()), id=person_id, name="", created_at=now)
            session.add(person)
        if name is not None:
            person.name = name
        # The key first: one without a person is harmless, and the reverse would be a loss.
        site.state.keyring.ensure_person_key(person.uuid)
        person.hands = [hand for hand in person.hands if hand.side != side]
        session.flush()
        hand = EnrolledHand(
            uuid=str(uuid4()),
            side=side,
            enrolled_at=now,
            consent_text=CONSENT_TEXT,
            model_version=0,
        )
        person.hands.append(hand)
        session.flush()
        site.state.templates.save_placements(session, hand, placements)
        site.state.templates.save_model(session, hand, model)
    return hand.uuid
