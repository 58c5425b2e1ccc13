"""The steps by which someone gets in: hand, ID, card and PIN, in the order that the mode asks."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from palmgate.access.people import PersonError, clean_card, clean_id
from palmgate.access.pins import is_pass_pin
from palmgate.access.policy import Denial, Mode, Way
from palmgate.phrases import say
from palmgate.recognition.decision import Outcome
from palmgate.recognition.marks.camera_marks import LensWatch
from palmgate.recognition.probe import Probe
from palmgate.service.hands.adapting import Match, learn
from palmgate.service.hands.recognizing import Verdict, recognize
from palmgate.service.kiosk.admission import Proof, denial_of, record_admission, record_denial
from palmgate.service.kiosk.lockouts import PIN, SiteLockouts
from palmgate.service.kiosk.open_hours import ACTOR, recall_ended_hours
from palmgate.service.kiosk.pin_checks import PinChecks
from palmgate.service.kiosk.progress import Progress
from palmgate.service.kiosk.scanner import Reading
from palmgate.service.site.clock import UNTRUSTED_CLOCK
from palmgate.service.site.reasons import UPDATING
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.roster import PersonRow
from palmgate.vision.retry import UnusableError

STEP_TIMEOUT_S = 20.0
MAX_STEP_S = 120.0  # however long someone keeps typing
logger = logging.getLogger(__name__)


class Result(StrEnum):
    ACCEPT = "accept"
    PASSED = "passed"  # to the panel, which decides
    REJECT = "reject"
    RETRY = "retry"
    ERROR = "error"
    NEED_HAND = "need_hand"
    NEED_PIN = "need_pin"
    ENROLLING = "enrolling"


@dataclass(frozen=True)
class Attempt:
    """How one step ended. `reason` can reveal which IDs exist, so is not for the public screen."""

    outcome: Result
    person: str | None = None
    name: str | None = None
    reason: str | None = None
    pause_s: float | None = None  # what is left of the pause that refused it
    after_hand: bool = False  # the hand had matched, and this is about the PIN


class Entrance:
    def __init__(self, site: Site) -> None:
        if site.door is None:
            raise ValueError("an entrance needs a site with a door")
        self.site, self.door = site, site.door
        recall_ended_hours(site, site.door)
        self.lockouts = SiteLockouts(site)
        self.on_attempt: list[Callable[[Attempt], None]] = []
        self.pins = PinChecks(site, self.lockouts)
        self._lens = LensWatch()
        self._progress: Progress | None = None
        self._placed_at: float | None = None  # of the placement that is being judged

    @property
    def waiting_for(self) -> str | None:
        progress = self._progress
        return None if progress is None else "pin" if progress.has_hand else "hand"

    @property
    def reader_is_apart(self) -> bool:
        """Whether the card reader is on the other side of the door, far from the platform."""
        return self._way(at_reader=True) is not self._way(at_reader=False)

    @property
    def seconds_left(self) -> float | None:
        """How long the entrance will still wait for the next step."""
        progress = self._progress
        return max(progress.expires_at - self._now(), 0) if progress else None

    def present_hand(self, reading: Reading, placed_at: float | None = None) -> Attempt:
        return self._step(lambda: self._hand(reading), placed_at)

    def present_typed(
        self, typed_id: str | None, pin: str | None, *, at_reader: bool = False
    ) -> Attempt:
        """An ID before a hand, a PIN after one, both for entry without a hand, or a pass's PIN."""
        way = self._way(at_reader=at_reader)
        if pin is not None:
            return self._step(lambda: self._pin(pin, typed_id, way))
        return self._step(lambda: self._id(typed_id or "", way))

    def present_card(self, card: str) -> Attempt:
        return self._step(lambda: self._card(card))

    def keep_waiting(self) -> None:
        """Give the next step more time, because someone is typing."""
        with self.site.decision_lock:
            if progress := self._progress:
                until = min(self._now() + STEP_TIMEOUT_S, progress.began_at + MAX_STEP_S)
                self._progress = replace(progress, expires_at=until)

    def cancel(self) -> None:
        with self.site.decision_lock:
            if (progress := self._take_progress()) and not progress.is_refused:
                person = self._person(progress)
                self._deny(person, progress.missing if person else progress.unknown)

    def tick(self) -> None:
        self.site.journal.set_fault(
            "clock", None if self.site.clock.now().trusted else UNTRUSTED_CLOCK
        )
        with self.site.decision_lock:
            if self._progress and self._now() > self._progress.expires_at:
                self.cancel()
            self.lockouts.forget_expired()

    def _step(self, judge: Callable[[], Attempt], placed_at: float | None = None) -> Attempt:
        if self.site.link:
            self.site.link.wait_until_current()
        with self.site.decision_lock:
            try:
                self.tick()
                self._placed_at = placed_at
                attempt = judge()
                self.site.faults.pop("attempt", None)
            except Exception as error:  # whatever prevents a sound decision denies
                logger.exception("an attempt failed")
                fault = self.site.faults["attempt"] = say("fault", "fault: {cause}", cause=error)
                self._progress = None
                attempt = replace(self._deny(None, fault), outcome=Result.ERROR)
            self._placed_at = None
        for listener in self.on_attempt:
            listener(attempt)
        return attempt

    def _hand(self, reading: Reading) -> Attempt:
        if self._progress and (self._progress.has_hand or self._progress.is_void):
            self.cancel()
        claim, mode = self._progress, self.site.mode
        if pause_s := self.lockouts.pauses().get("hands"):
            return self._paused(None, pause_s)
        if claim is None and mode is Mode.ID_THEN_HAND:
            return self._deny(None, Denial.ID_REQUIRED)
        try:
            probe = Probe(reading.hand())
        except UnusableError as error:
            return self._retry(error.reason)
        claimed = self._person(claim) if claim else None
        if claim and not claimed:
            verdict, key = Verdict(Outcome.REJECT, code=claim.unknown), None
        else:
            verdict, key = recognize(self.site, probe, claimed.id if claimed else None)
            self._lens.see(probe.view, key)
            self.door.lens_is_dirty = self._lens.needs_cleaning
        if verdict.outcome is Outcome.RETRY:
            return self._retry(str(verdict.code))
        if not (key or claim) and self.site.hands.waiting:  # this hand may not be trained yet
            self.lockouts.hand_failed()  # or a stranger could try without limit meanwhile
            return self._retry(UPDATING)
        self._progress = None
        if not (key and (person := self.site.state.entrants.find("id", verdict.person))):
            denied = self._deny(claimed, str(verdict.code), verdict.score)
            self.lockouts.hand_failed()
            return denied
        self.lockouts.hand_passed()
        means = (*(claim.means if claim else ()), "hand")
        match = Match(key, probe, verdict.score, self._took_s())
        if mode is not Mode.HAND_THEN_PIN:
            card = person.credential(claim.card) if claim else None
            return self._decide(
                person, Proof(means, self._way(at_reader=False), credential=card), match
            )
        if not person.has_pin:
            return self._deny(person, Denial.NO_PIN, verdict.score)
        self._progress = Progress(person.uuid, means, *self._span(), match)
        return Attempt(Result.NEED_PIN)

    def _card(self, card: str) -> Attempt:
        site, way = self.site, self._way(at_reader=True)
        clean = partial(clean_card, site_bits=site.settings.cards.bits)
        person = site.state.entrants.find("card", number := _cleaned(clean, card))
        proof = Proof(("card",), way, credential=person.credential(number) if person else None)
        denial = person and denial_of(site, self.door, person, proof)
        if person and (denial in (None, Denial.PASSBACK) or self.reader_is_apart):
            self._interrupt(way)
            return self._decide(person, proof)
        if self.reader_is_apart:
            return self._deny(None, Denial.UNKNOWN_CARD)
        return self._await_hand(person, "card", number)

    def _id(self, typed: str, way: Way) -> Attempt:
        """Take an ID or a pass's PIN. The answer does not show whether anyone has the ID."""
        person = self._by_id(typed)
        if is_pass_pin(typed) and (visitor := self.pins.visitor(typed, counts=person is None)):
            self._interrupt(way)
            return self._decide(visitor, Proof((PIN,), way))
        if way is not self._way(at_reader=False):
            return self._deny(person, Denial.PIN_NOT_ENTERED)
        return self._await_hand(person, "ID")

    def _pin(self, pin: str, typed_id: str | None, way: Way) -> Attempt:
        if not pin:  # a slip of the finger, which must not count as a guess
            return Attempt(Result.NEED_PIN)
        if typed_id:
            self._interrupt(way)
            return self._check_pin(self._by_id(typed_id), typed_id, pin, ("ID",), way, None)
        if (progress := self._take_progress()) and progress.has_hand:
            person, way = self._person(progress), self._way(at_reader=False)
            attempt = self._check_pin(person, "", pin, progress.means, way, progress.match)
            return replace(attempt, after_hand=True)
        if not is_pass_pin(pin):
            return self._deny(None, Denial.ID_REQUIRED)
        if pause_s := self.lockouts.pauses().get("passes"):
            return self._paused(None, pause_s)
        visitor = self.pins.visitor(pin, counts=True)
        return (
            self._decide(visitor, Proof((PIN,), way))
            if visitor
            else self._deny(None, Denial.WRONG_PIN)
        )

    def _check_pin(
        self,
        person: PersonRow | None,
        typed_id: str,
        pin: str,
        means: tuple[str, ...],
        way: Way,
        match: Match | None,
    ) -> Attempt:
        cleaned_id = _cleaned(clean_id, typed_id) or ""
        guess = self.pins.check(person, cleaned_id, pin, after_hand="hand" in means)
        if guess.pause_s:
            return self._paused(person, guess.pause_s)
        if not (person and guess.right):
            denied = self._deny(person, Denial.WRONG_PIN if person else Denial.UNKNOWN_ID)
            self.pins.count(guess)  # after the denial, so that the log has any lockout last
            return denied
        self.pins.count(guess)
        return self._decide(person, Proof((*means, PIN), way, credential=guess.right), match)

    def _decide(self, person: PersonRow, proof: Proof, match: Match | None = None) -> Attempt:
        site, panel = self.site, self.door.panel
        proof = replace(proof, score=match.score, took_s=match.took_s) if match else proof
        denial = denial_of(site, self.door, person, proof)
        if denial := denial or (panel.refusal(person.cards) if panel else None):
            record_denial(site, self.door, person, denial, proof)
            return Attempt(Result.REJECT, reason=str(denial))
        if self.door.drives_lock:
            self.door.relay.unlock(site.settings.door.unlock_s + person.extra_unlock_s)
        record_admission(site, self.door, person, proof)
        if match:
            learn(site, match)
        return Attempt(Result.PASSED if panel else Result.ACCEPT, person.id, person.name)

    def _await_hand(self, person: PersonRow | None, means: str, card: str | None = None) -> Attempt:
        self.cancel()
        # Log a certain denial now, but still ask for the hand, or the screen would show who exists.
        if person:
            proof = Proof((means, "hand"), self._way(at_reader=False))
            denial = denial_of(self.site, self.door, person, proof)
            if card and not person.sides:  # so no hand that follows can be theirs
                denial = denial or Denial.HAND_REQUIRED
        else:
            denial = Denial.UNKNOWN_CARD if means == "card" else None
        if denial:
            self._deny(person, denial)
        uuid = person.uuid if person else None
        self._progress = Progress(uuid, (means,), *self._span(), None, bool(denial), card)
        return Attempt(Result.NEED_HAND)

    def _interrupt(self, way: Way) -> None:
        """End the attempt under way, unless the newcomer is on the other side of the door."""
        if way is self._way(at_reader=False):
            self.cancel()

    def _deny(self, person: PersonRow | None, reason: str, score: float | None = None) -> Attempt:
        self._record(Event.DENIED, person, reason, score)
        return Attempt(Result.REJECT, reason=str(reason))

    def _paused(self, person: PersonRow | None, pause_s: float) -> Attempt:
        return replace(self._deny(person, Denial.LOCKED_OUT), pause_s=pause_s)

    def _retry(self, reason: str) -> Attempt:
        self._record(Event.RETRY, None, reason, None)
        return Attempt(Result.RETRY, reason=str(reason))

    def _record(
        self, event: Event, person: PersonRow | None, reason: str, score: float | None
    ) -> None:
        entry = self.site.journal.entry(event, ACTOR, person, reason, score)
        self.site.journal.record(replace(entry, took_s=self._took_s()))

    def _took_s(self) -> float | None:
        return self._placed_at and round(time.monotonic() - self._placed_at, 3)

    def _way(self, *, at_reader: bool) -> Way:
        settings = self.site.settings
        return (settings.cards.way if at_reader else None) or settings.door.way

    def _by_id(self, typed_id: str) -> PersonRow | None:
        return self.site.state.entrants.by_typed_id(_cleaned(clean_id, typed_id) or "")

    def _person(self, progress: Progress) -> PersonRow | None:
        """Read the person anew, since they may have been removed or suspended between two steps."""
        return self.site.state.entrants.find("uuid", progress.person_uuid)

    def _take_progress(self) -> Progress | None:
        progress, self._progress = self._progress, None
        return progress

    def _now(self) -> float:
        return self.site.clock.system.uptime_s()

    def _span(self) -> tuple[float, float]:
        """A step's beginning and end."""
        return self._now(), self._now() + STEP_TIMEOUT_S


def _cleaned(clean: Callable[[str], str | None], typed: str) -> str | None:
    try:
        return clean(typed)
    except PersonError:
        return None
