"""Enroll one hand, all or nothing."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from palmgate.access.details import Details
from palmgate.access.people import clean_id, clean_name, folded
from palmgate.courtesy import give_way
from palmgate.errors import UnconfirmedError
from palmgate.phrases import say
from palmgate.recognition.decision import Outcome
from palmgate.recognition.model import HandModel, train
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.placements import EnrollmentError
from palmgate.recognition.probe import Probe
from palmgate.service.hands.recognizing import decide
from palmgate.service.people.editor import Editor
from palmgate.service.people.people import get_person
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.gallery import DamagedHandError
from palmgate.service.site.reasons import CODED_REASONS, HANDS
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.ledger import noting
from palmgate.store.ledger.entries import Entry
from palmgate.store.records import Records
from palmgate.store.schema import Person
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
    guardian: str | None = None  # who consented for a child
    is_unlisted: bool = False  # allows a new ID where a member list manages the people


@dataclass(frozen=True)
class Enrolled:
    id: str
    side: str
    placements: int
    replaced: bool
    groups: list[str]


@at_the_hub
def enroll(site: Site, enrollee: Enrollee, placements: Sequence[Hand], actor: str) -> Enrolled:
    """Store a hand. Its placements must have passed `check_placements`."""
    person_id, kept = clean_id(enrollee.id), those_to_keep(placements)
    model = train(kept)
    side = str(model.entry.side)
    with site.administering():
        with site.state.records() as records:
            person = records.lookup_person(person_id)
            own = {hand.side: hand for hand in person.hands} if person else {}
        if not enrollee.is_unlisted:
            ask_if_unlisted(site, person_id)
        recognized = refuse_anothers_hand(site, person_id, kept)
        discards = side in own and not recognized
        if discards and not (enrollee.replace or _is_damaged(site, own[side].uuid)):
            raise EnrollmentError(
                say(
                    "different_hand",
                    "{person_id} already has a different {hand}: check the ID, or use "
                    "--replace to discard that one",
                    person_id=person_id,
                    hand=HANDS[side],
                )
            )
        if person and not (recognized or (enrollee.replace and own.keys() == {side})):
            _refuse_another_name(person, enrollee.name)
        # No decision may find the old hand in the index once it is gone from the database.
        with site.decision_lock if side in own else nullcontext():
            retired = noting.of_hand(own[side]) if discards and enrollee.replace else []
            key = _store(site, enrollee, kept, model, retired, actor)
            site.hands.update({key: model.entry}, [own[side].uuid] if side in own else [])
        groups = get_person(site, person_id).groups
    return Enrolled(person_id, side, len(kept), side in own, groups)


def those_to_keep(placements: Sequence[Hand]) -> list[Hand]:
    count = min(len(placements), KEPT_PLACEMENTS)
    return [placements[step * len(placements) // count] for step in range(count)]


def ask_if_unlisted(site: Site, person_id: str) -> None:
    """Ask before enrolling an ID that is on no member list, which is probably a typo."""
    if site.state.roster.by_id(person_id) is None and site.state.roster.has_a_source():
        raise UnconfirmedError(
            say(
                "unlisted_id",
                "{id} is on no member list, and would be a new person",
                id=person_id,
            ),
            field="id",
        )


def sides_enrolled(site: Site, person_id: str) -> list[str]:
    with site.state.records() as records:
        person = records.lookup_person(person_id)
        return [hand.side for hand in person.hands] if person else []


def _is_damaged(site: Site, key: str) -> bool:
    try:
        site.hands.placements(key)
    except DamagedHandError:
        return True
    return False


def _refuse_another_name(person: Person, name: str | None) -> None:
    """Refuse a new hand with a new name for a known ID, which is probably mistyped."""
    is_blank = person.name == person.id and not person.hands
    if name and not is_blank and folded(clean_name(name)) != folded(person.name):
        raise EnrollmentError(
            say(
                "another_name",
                "the ID {id} belongs to {name}, not {given}: check the ID, or rename them "
                "first with `people edit --name`",
                id=person.id,
                name=person.name,
                given=name,
            )
        )


def refuse_anothers_hand(site: Site, person_id: str, placements: Sequence[Hand]) -> bool:
    """Raise if someone else has this hand. Returns whether this person has it already."""
    with site.admin_lock:
        if (waiting := len(site.hands.waiting)) > MAX_AWAITED_HANDS:
            raise EnrollmentError(
                say(
                    "hands_waiting",
                    "{waiting} hands are still being prepared for this release, and this one "
                    "cannot be told from them yet: try again later",
                    waiting=waiting,
                )
            )
        site.hands.rebuild_now(list(site.hands.waiting))
    recognized = False
    for hand in placements:
        give_way()
        with site.decision_lock:
            decision = decide(site, partial(Gallery.identify, probe=Probe(hand)))
            if decision.hand and (
                owner := site.state.hand_list.owner_id(decision.hand)
            ) != clean_id(person_id):
                raise EnrollmentError(
                    say("hand_taken", "this hand is already enrolled as {owner}", owner=owner)
                )
        if decision.outcome is Outcome.RETRY and decision.reason:
            raise EnrollmentError(CODED_REASONS[decision.reason])
        recognized |= decision.outcome is Outcome.ACCEPT
    return recognized


def _store(
    site: Site,
    enrollee: Enrollee,
    placements: Sequence[Hand],
    model: HandModel,
    retired: Sequence[Entry],
    actor: str,
) -> str:
    side = str(model.entry.side)
    with site.journal.transaction() as change:
        site.state.ledger.note(retired)
        given = {"name": enrollee.name, "group": enrollee.group, "guardian": enrollee.guardian}
        details = Details.model_validate({field: text for field, text in given.items() if text})
        editor = Editor(site, change, actor)
        if person := change.lookup_person(enrollee.id):
            editor.apply(person, details)
        else:
            person, _ = editor.add(enrollee.id, details)
        consent = enrollee.consent_text
        if enrollee.guardian:
            consent = say("guardians_consent", "by a guardian: {text}", text=consent)
        for event, reason in ((Event.CONSENT, consent), (Event.ENROLLED, HANDS[side])):
            change.happenings.append(site.journal.entry(event, actor, person, reason))
        return add_hand(site, change, person, placements, model, enrollee.consent_text)


def add_hand(
    site: Site,
    records: Records,
    person: Person,
    placements: Sequence[Hand],
    model: HandModel,
    consent_text: str,
) -> str:
    """Store the hand, in place of any on the same side. Returns its key."""
    now, side = site.clock.now(), str(model.entry.side)
    # The key first: one without a person is harmless, and the reverse would be a loss.
    site.state.keyring.ensure_person_key(person.uuid)
    hand = records.new_hand(person, side, consent_text, now.wall, now.steady)
    site.state.templates.save_placements(hand, placements)
    site.state.templates.save_model(hand, model)
    return hand.uuid
