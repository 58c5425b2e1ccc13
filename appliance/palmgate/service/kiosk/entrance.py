"""The steps by which someone gets in: hand, ID, card and PIN, in the order that the mode asks."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from palmgate.access.people import PersonError, clean_card, clean_id
from palmgate.access.pins import secret_matches
from palmgate.access.policy import Denial, Mode, refusal
from palmgate.recognition.decision import Outcome
from palmgate.recognition.probe import Probe
from palmgate.service.hands.adapting import Match, learn
from palmgate.service.hands.recognizing import Verdict, recognize
from palmgate.service.kiosk.lockouts import SiteLockouts, guessed_at
from palmgate.service.kiosk.open_hours import ACTOR, OpenHours
from palmgate.service.kiosk.scanner import Reading
from palmgate.service.site.clock import UNTRUSTED_CLOCK
from palmgate.service.site.log import DURESS
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.entrants import Entrant
from palmgate.vision.retry import UnusableError

STEP_TIMEOUT_S = 20.0
PIN = "PIN"
UPDATING = "updating"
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
    """The reason is for the log and for admins. The public screen must not show it as it is."""

    outcome: Result
    person: str | None = None
    name: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class _Progress:
    """What has been presented so far."""

    person_uuid: str | None  # none for an ID or card that nobody has
    means: tuple[str, ...]
    expires_at: float
    match: Match | None = None
    is_refused: bool = False  # and logged as that already

    @property
    def unknown(self) -> Denial:
        return Denial.UNKNOWN_CARD if "card" in self.means else Denial.UNKNOWN_ID


class Entrance:
    def __init__(self, site: Site) -> None:
        if site.door is None:
            raise ValueError("an entrance needs a site with a door")
        self.site, self._door = site, site.door
        self.open_hours = OpenHours(site, site.door)
        self.lockouts = SiteLockouts(site)
        self.on_attempt: list[Callable[[Attempt], None]] = []
        self.on_duress: list[Callable[[], None]] = []
        self._progress: _Progress | None = None

    @property
    def waiting_for(self) -> str | None:
        progress = self._progress
        return None if progress is None else "pin" if "hand" in progress.means else "hand"

    def present_hand(self, reading: Reading) -> Attempt:
        return self._step(lambda: self._hand(reading))

    def present_typed(self, typed_id: str | None, pin: str | None) -> Attempt:
        """An ID before a hand, a PIN after one, or both for entry without a hand."""
        if pin is not None:
            return self._step(lambda: self._pin(pin, typed_id))
        # The answer is the same whether or not anyone has the ID.
        return self._step(lambda: self._await_hand(self._by_id(typed_id or ""), "ID"))

    def present_card(self, card: str) -> Attempt:
        return self._step(lambda: self._card(card))

    def cancel(self) -> None:
        with self.site.decision_lock:
            if (progress := self._take_progress()) and not progress.is_refused:
                person = self._person(progress)
                missing = (
                    Denial.PIN_NOT_ENTERED if "hand" in progress.means else Denial.HAND_REQUIRED
                )
                self._deny(person, missing if person else progress.unknown)

    def tick(self) -> None:
        self.site.journal.set_fault(
            "clock", None if self.site.clock.now().trusted else UNTRUSTED_CLOCK
        )
        with self.site.decision_lock:
            if self._progress and self.site.clock.system.uptime_s() > self._progress.expires_at:
                self.cancel()
            self.lockouts.forget_expired()

    def _step(self, judge: Callable[[], Attempt]) -> Attempt:
        with self.site.decision_lock:
            try:
                self.tick()
                attempt = judge()
                self.site.faults.pop("attempt", None)
            except Exception as error:  # whatever prevents a sound decision denies
                logger.exception("an attempt failed")
                self._progress, self.site.faults["attempt"] = None, str(error)
                attempt = replace(self._deny(None, f"fault: {error}"), outcome=Result.ERROR)
        for listener in self.on_attempt:
            listener(attempt)
        return attempt

    def _hand(self, reading: Reading) -> Attempt:
        if self._progress and "hand" in self._progress.means:
            self.cancel()
        claim, mode = self._progress, self.site.mode
        if self.lockouts.hands_paused():
            return self._deny(None, Denial.LOCKED_OUT)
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
        if verdict.outcome is Outcome.RETRY:
            return self._retry(str(verdict.code))
        if not (key or claim) and self.site.hands.waiting:  # theirs may be among those
            self.lockouts.hand_failed()  # or a stranger could try without limit meanwhile
            return self._retry(UPDATING)
        self._progress = None
        if not (key and (person := self._by_id(verdict.person or ""))):
            denied = self._deny(claimed, str(verdict.code), verdict.score)
            self.lockouts.hand_failed()
            return denied
        self.lockouts.hand_passed()
        means, match = (*(claim.means if claim else ()), "hand"), Match(key, probe, verdict.score)
        if mode is not Mode.HAND_THEN_PIN:
            return self._decide(person, means, match)
        if person.pin_hash is None:
            return self._deny(person, Denial.NO_PIN, verdict.score)
        self._progress = _Progress(person.uuid, means, self._deadline(), match)
        return Attempt(Result.NEED_PIN)

    def _card(self, card: str) -> Attempt:
        person = self.site.state.entrants.find("card", _cleaned(clean_card, card))
        if person and self._refusal(person, with_hand=False) is None:
            self.cancel()
            return self._decide(person, ("card",), None)
        return self._await_hand(person, "card")

    def _pin(self, pin: str, typed_id: str | None) -> Attempt:
        if typed_id is not None:
            self.cancel()
            return self._check_pin(self._by_id(typed_id), typed_id, pin, ("ID",), None)
        if (progress := self._take_progress()) and "hand" in progress.means:
            return self._check_pin(self._person(progress), "", pin, progress.means, progress.match)
        return self._deny(None, Denial.ID_REQUIRED)

    def _check_pin(
        self,
        person: Entrant | None,
        typed_id: str,
        pin: str,
        means: tuple[str, ...],
        match: Match | None,
    ) -> Attempt:
        # Counted apart, so that a passer-by's guesses cannot stop the owner's hand and PIN.
        kind = "PIN after a hand" if "hand" in means else PIN
        pepper = self.site.state.keyring.pepper
        hashes = (person.pin_hash, person.duress_hash) if person else (None, None)
        subject = guessed_at(person.id if person else _cleaned(clean_id, typed_id) or "", hashes[0])
        is_usual, is_duress = (secret_matches(stored, pin, pepper) for stored in hashes)
        if person and is_duress:  # raised even if the door then stays shut
            self.site.journal.record(self.site.journal.entry(Event.ALARM, ACTOR, person.id, DURESS))
            for listener in self.on_duress:
                listener()
        if self.lockouts.secret_paused(kind, subject):
            return self._deny(person, Denial.LOCKED_OUT)
        if person is None or not (is_usual or is_duress):
            denied = self._deny(person, Denial.WRONG_PIN if person else Denial.UNKNOWN_ID)
            self.lockouts.secret_failed(kind, subject, person.id if person else None)
            return denied
        self.lockouts.secret_passed(kind, subject)
        return self._decide(person, (*means, PIN), match)

    def _decide(self, person: Entrant, means: tuple[str, ...], match: Match | None) -> Attempt:
        score = match.score if match else None
        denial, panel = self._refusal(person, with_hand="hand" in means), self.site.panel
        if denial := denial or (panel.refusal(person.card) if panel else None):
            return self._deny(person, denial, score)
        self._admit(person, means, score)
        if match:
            learn(self.site, match)
        return Attempt(Result.PASSED if panel else Result.ACCEPT, person.id, person.name)

    def _refusal(self, person: Entrant, *, with_hand: bool) -> Denial | None:
        return refusal(person.rights, self.site.circumstances(), with_hand=with_hand)

    def _admit(self, person: Entrant, means: tuple[str, ...], score: float | None) -> None:
        site, door, how = self.site, self._door, " and ".join(means)
        used = partial(site.state.hand_list.note_use, person.uuid, site.clock.now().steady)
        writes = {person.uuid: used} if "hand" in means else {}
        if door.panel:
            passed = site.journal.entry(Event.PASSED, ACTOR, person.id, how, score)
            door.panel.send(person.card, passed)  # which is logged once the panel has fetched it
            site.journal.record(**writes)
        else:
            door.relay.unlock(site.settings.door.unlock_s + person.extra_unlock_s)
            granted = site.journal.entry(Event.GRANTED, ACTOR, person.id, how, score)
            site.journal.record(granted, **writes)
        self.open_hours.begin(person.id)

    def _await_hand(self, person: Entrant | None, means: str) -> Attempt:
        self.cancel()
        # The log learns why no hand could help. The screen does not, as it would show who exists.
        if denial := self._refusal(person, with_hand=True) if person else None:
            self._deny(person, denial)
        uuid = person.uuid if person else None
        self._progress = _Progress(uuid, (means,), self._deadline(), is_refused=bool(denial))
        return Attempt(Result.NEED_HAND)

    def _deny(self, person: Entrant | None, reason: str, score: float | None = None) -> Attempt:
        person_id = person.id if person else None
        self.site.journal.record(
            self.site.journal.entry(Event.DENIED, ACTOR, person_id, str(reason), score)
        )
        return Attempt(Result.REJECT, reason=str(reason))

    def _retry(self, reason: str) -> Attempt:
        self.site.journal.record(self.site.journal.entry(Event.RETRY, ACTOR, reason=str(reason)))
        return Attempt(Result.RETRY, reason=str(reason))

    def _by_id(self, typed_id: str) -> Entrant | None:
        return self.site.state.entrants.find("id", _cleaned(clean_id, typed_id))

    def _person(self, progress: _Progress) -> Entrant | None:
        """Read anew, since they may have been removed or suspended between two steps."""
        return self.site.state.entrants.find("uuid", progress.person_uuid)

    def _take_progress(self) -> _Progress | None:
        progress, self._progress = self._progress, None
        return progress

    def _deadline(self) -> float:
        return self.site.clock.system.uptime_s() + STEP_TIMEOUT_S


def _cleaned(clean: Callable[[str], str | None], typed: str) -> str | None:
    try:
        return clean(typed)
    except PersonError:
        return None
