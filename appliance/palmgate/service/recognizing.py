"""Recognize a hand against the site's people."""

from collections.abc import Callable
from dataclasses import dataclass

from palmgate.recognition.decision import Decision, Outcome
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.probe import Probe
from palmgate.service.hands import DamagedHandError, find_hand
from palmgate.service.people import find_person
from palmgate.service.site import Site
from palmgate.vision.hand import Hand


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    person: str | None = None
    code: str | None = None
    reason: str | None = None
    score: float | None = None

    @classmethod
    def of(cls, decision: Decision, person: str | None = None) -> "Verdict":
        why = decision.reason
        score = None if decision.score is None else round(decision.score, 3)
        return cls(decision.outcome, person, why and why.value, why and why.advice, score)


def verify(site: Site, person_id: str, hand: Hand) -> Verdict:
    probe = Probe(hand)
    with site.turn:
        with site.state.database.session() as session:
            keys = [each.uuid for each in find_person(session, person_id).hands]

        def among_own_hands(gallery: Gallery) -> Decision:
            return gallery.verify(probe, [key for key in keys if key in gallery.index.entries])

        decision = decide(site, among_own_hands)
        for key in keys:
            if decision.outcome is Outcome.REJECT and key in site.hands.unreadable:
                raise DamagedHandError(key, site.hands.unreadable[key])
        return _verdict(site, decision)


def identify(site: Site, hand: Hand) -> Verdict:
    probe = Probe(hand)
    with site.turn:
        return _verdict(site, decide(site, lambda gallery: gallery.identify(probe)))


def decide(site: Site, question: Callable[[Gallery], Decision]) -> Decision:
    while True:
        try:
            return question(site.hands.gallery)
        except DamagedHandError as error:
            site.hands.set_aside(error)


def owner_of(site: Site, key: str) -> str:
    with site.state.database.session() as session:
        return find_hand(session, key).person.id


def _verdict(site: Site, decision: Decision) -> Verdict:
    return Verdict.of(decision, decision.hand and owner_of(site, decision.hand))
