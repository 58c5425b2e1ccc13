"""The rules for someone who has proved who they are, and the record of what became of them."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from palmgate.access.passback import Passage, is_passback
from palmgate.access.policy import Denial, Way, refusals
from palmgate.access.rights import Credential
from palmgate.phrases import say
from palmgate.service.kiosk.open_hours import ACTOR, begin_open_hours
from palmgate.service.site.door import Door
from palmgate.service.site.reasons import MEANS_JOINT
from palmgate.service.site.site import Site
from palmgate.settings import Settings
from palmgate.store.audit import Event
from palmgate.store.roster import PersonRow

NO_WAY_OUT = say(
    "no_way_out", "passback.in_before_out needs a kiosk or card reader that is a way out"
)


@dataclass(frozen=True)
class Proof:
    means: tuple[str, ...]
    way: Way
    score: float | None = None
    took_s: float | None = None
    credential: Credential | None = None  # the card or PIN that was shown

    @property
    def has_hand(self) -> bool:
        return "hand" in self.means

    def cards_of(self, person: PersonRow) -> list[str]:
        """For a panel: the one that was shown comes first."""
        shown = self.credential.value if self.credential else None
        return sorted(person.cards, key=lambda card: card != shown)


def denial_of(site: Site, door: Door, person: PersonRow, proof: Proof) -> Denial | None:
    """The weightiest reason why they may not pass now, or None if they may."""
    now, way = site.circumstances(), proof.way
    for denial in refusals(
        person, now, with_hand=proof.has_hand, credential=proof.credential, way=way
    ):
        return denial
    if way is Way.OUT or not site.knows_passages:
        return None
    rules, last = site.settings.passback, door.passages.latest(person.uuid)
    until_they_leave = rules.in_before_out and can_see_leaving(site, site.settings)
    blocked_for = site.longest_visit if until_they_leave else timedelta(minutes=rules.minutes)
    return Denial.PASSBACK if is_passback(last, now.moment.wall, blocked_for) else None


def can_see_leaving(site: Site, settings: Settings) -> bool:
    """Whether this door has a way out, or shares a hub with doors that may."""
    return bool(site.link or site.hub) or Way.OUT in (settings.door.way, settings.cards.way)


def record_admission(site: Site, door: Door, person: PersonRow, proof: Proof) -> None:
    """Log the passage, and tell any panel. Call this only once the relay, if any, is on."""
    used = partial(site.state.hand_list.note_use, person.uuid, site.clock.now().steady)
    writes = {person.uuid: used} if proof.has_hand else {}
    event = Event.PASSED if door.panel else Event.TRIAL if door.is_trial else Event.GRANTED
    entry = site.journal.entry(event, ACTOR, person, MEANS_JOINT.join(proof.means), proof.score)
    entry = replace(entry, way=proof.way, took_s=proof.took_s)
    door.passages.put(person.uuid, Passage(proof.way, entry.at))
    if person.uses is not None and proof.way is Way.IN and not door.is_trial:
        site.state.entrants.used[person.uuid] = person.used + 1
    if door.panel:
        # The entry is logged once the panel has fetched it.
        door.panel.send(proof.cards_of(person), entry)
    site.journal.record(*[entry] * (door.panel is None), **writes)
    if door.drives_lock and proof.way is Way.IN:
        begin_open_hours(site, door, person)


def record_denial(site: Site, door: Door, person: PersonRow, denial: Denial, proof: Proof) -> None:
    """Log the denial. At a way out it counts as leaving, since the exit opens without us."""
    entry = site.journal.entry(Event.DENIED, ACTOR, person, str(denial), proof.score)
    if has_left := proof.way is Way.OUT:
        door.passages.put(person.uuid, Passage(Way.OUT, entry.at))
    site.journal.record(replace(entry, way=Way.OUT if has_left else None, took_s=proof.took_s))
