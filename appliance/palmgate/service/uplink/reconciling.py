"""Before a door takes a new or restored hub's word, it tells that hub what it may not know."""

from collections.abc import Iterable, Iterator, Sequence

from palmgate.access.validity import is_shut_out
from palmgate.service.protocol.messages import (
    PAGE_LENGTH,
    WITNESS,
    Introduce,
    Nothing,
    Offer,
    ReturnKeepsakes,
    Standing,
    Unknown,
)
from palmgate.service.protocol.rules import rules_for
from palmgate.service.site.site import Site
from palmgate.service.uplink.line import Line
from palmgate.store.holds import HUB_LOCKDOWN, LOCKDOWN
from palmgate.store.ledger.entries import RULES, Entry
from palmgate.store.sharing.mirror import Mirror

PATIENCE_S = 120.0


def reconcile(site: Site, line: Line, standing: Standing, *, is_joining: bool) -> None:
    """Each step can be done again, so an interruption only starts it anew."""
    state = site.state
    if state.holds.has(*HUB_LOCKDOWN) and not standing.lockdown:
        state.holds.place(*LOCKDOWN)  # the hub has forgotten it, and only an admin may end it
    if not is_joining:
        _return_keepsakes(site, line)
    people, rules = list(state.roster.everyone()), rules_for(site, site.this_door)

    def ledger_of(uuids: Iterable[str]) -> list[Entry]:
        return state.ledger.about(*uuids) if is_joining else []

    def introduce(uuids: list[str], withdrawn: list[str]) -> list[str]:
        ledger = ledger_of([*uuids, *withdrawn])
        key = state.ledger.hash_key if ledger else b""
        asked = Introduce(people=uuids, withdrawn=withdrawn, ledger=ledger, hash_key=key)
        return line.ask(asked, Unknown, PATIENCE_S).people

    if is_joining:
        line.ask(Offer(rules=rules, people=[], hands=[]), Nothing, PATIENCE_S)
        # A copy of the hub's own kiosk knows the same people.
        local = site.local_time()
        withdrawn = [
            each.uuid for each in people if is_shut_out(each.suspensions, each.valid_until, local)
        ]
        for page in _pages(withdrawn + [each.subject for each in state.ledger.removals()]):
            introduce([], page)
    for page in _pages([each.uuid for each in people]):
        unknown = state.copies.people(introduce(page, []))
        copies = [unknown[uuid] for uuid in page if uuid in unknown]
        without_hands = [each for each in copies if not each.hands]
        for offered in filter(None, [without_hands, *([each] for each in copies if each.hands)]):
            hands = state.copies.hands([key for each in offered for key in each.hands.values()])
            ledger = ledger_of(each.uuid for each in offered)
            offer = Offer(
                rules=rules, people=offered, hands=hands, ledger=ledger, is_own=is_joining
            )
            line.ask(offer, Nothing, PATIENCE_S)


def _return_keepsakes(site: Site, line: Line) -> None:
    """The rules' comes first, since it says which of the others an admin has undone."""
    with site.state.records() as records:
        first = Mirror(records).keepsake(RULES)
    line.ask(ReturnKeepsakes(keepsakes=[first] if first else []), Nothing, PATIENCE_S)
    after = ""
    while True:
        with site.state.records() as records:
            if not (page := Mirror(records).keepsakes(after, PAGE_LENGTH)):
                return
        kept = [each for each in page if each[0] not in (WITNESS, RULES)]
        line.ask(ReturnKeepsakes(keepsakes=kept), Nothing, PATIENCE_S)
        after = page[-1][0]


def _pages(uuids: Sequence[str]) -> Iterator[list[str]]:
    return (list(uuids[first : first + PAGE_LENGTH]) for first in range(0, len(uuids), PAGE_LENGTH))
