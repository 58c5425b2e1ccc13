"""Check the PINs that are typed at the door, and count wrong ones toward a lockout."""

from collections.abc import Callable
from dataclasses import dataclass

from palmgate.access.rights import Credential, Kind, values_of
from palmgate.service.kiosk.lockouts import PIN, PIN_AFTER_HAND, SiteLockouts, guessed_at
from palmgate.service.kiosk.open_hours import ACTOR
from palmgate.service.site.reasons import DURESS
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.roster import PersonRow


@dataclass(frozen=True)
class Guess:
    person: PersonRow | None
    right: Credential | None  # the PIN that it is
    pause_s: float  # left of a lockout, during which even the right PIN is refused
    kind: str
    subject: str


class PinChecks:
    """Checks PINs under the lockouts. Use it while holding the decision lock."""

    def __init__(self, site: Site, lockouts: SiteLockouts) -> None:
        self._site, self._lockouts = site, lockouts
        self.on_duress: list[Callable[[], None]] = []

    def check(
        self, person: PersonRow | None, typed_id: str, pin: str, *, after_hand: bool
    ) -> Guess:
        """Compare the PIN with the person's. A duress PIN raises its alarm even in a lockout."""
        site = self._site
        # Counted apart, so that a passer-by's guesses cannot stop the owner's hand and PIN.
        kind = PIN_AFTER_HAND if after_hand else PIN
        credentials = person.credentials if person else ()
        usual, duress = (values_of(credentials, each) for each in (Kind.PIN, Kind.DURESS_PIN))
        subject = guessed_at(person.id if person else typed_id.lower(), next(iter(usual), None))
        # At least one of each is tried, so that the time does not show who has which.
        tried: list[str | None] = [*usual, *duress, *[None] * [usual, duress].count([])]
        matching = [each for each in tried if site.state.secrets.matches(each, pin)]
        if any(each in duress for each in matching):
            site.journal.record(site.journal.entry(Event.ALARM, ACTOR, person, DURESS))
            for listener in self.on_duress:
                listener()
        pause_s = self._lockouts.secret_pause_s(kind, subject)
        right = person.credential(matching[0]) if person and matching else None
        return Guess(person, right, pause_s, kind, subject)

    def count(self, guess: Guess) -> None:
        if guess.right:
            self._lockouts.secret_passed(guess.kind, guess.subject)
        else:
            self._lockouts.secret_failed(guess.kind, guess.subject, guess.person)

    def visitor(self, pin: str, *, counts: bool) -> PersonRow | None:
        """Whose pass has this PIN. With `counts`, a miss counts toward pausing all passes."""
        if "passes" in self._lockouts.pauses():
            return None
        state = self._site.state
        digests = state.secrets.pass_digests(pin)
        visitor = next(filter(None, (state.entrants.find("pass_digest", d) for d in digests)), None)
        if counts and not visitor:
            self._lockouts.pass_failed()
        return visitor
