"""The people on the benchmark's hub."""

from datetime import date
from pathlib import Path

from palmgate.access.rights import Credential, Kind
from palmgate.evaluation.bench.filler import fill
from palmgate.evaluation.local_site import demo_site
from palmgate.progress import Progress

PIN = "1234"


def member_id(number: int) -> str:
    return f"generated-{number:05}"


def member_card(number: int) -> str:
    return f"1:{number}"


def populate(hub: Path, members: int, progress: Progress) -> None:
    """Each has a hand, a card and a PIN, and is in the default group."""
    with demo_site(hub) as site:
        fill(site, range(members), progress)
        pin_hash = site.state.secrets.hash(PIN)  # once, since hashing is slow on purpose
        with site.journal.transaction() as change:
            change.confirmed = True
            for number in range(members):
                person = change.find_person(member_id(number))
                person.credentials = (
                    Credential(Kind.CARD, member_card(number), "bench"),
                    Credential(Kind.PIN, pin_hash, "bench"),
                )
                person.no_hand_until = date.max
