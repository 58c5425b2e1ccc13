"""Tell an import that is probably a mistake from a month's usual changes."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache, partial

from palmgate.access.roles import Role
from palmgate.access.validity import Standing, standing
from palmgate.courtesy import giving_way
from palmgate.phrases import joined, say
from palmgate.store.roster import PersonRow

# A change is sweeping from this many people, if they are also more than this share.
SWEEPING = ((3, 0.5), (10, 0.1))


def sweeping_effects(
    managed: Collection[PersonRow],
    changes: Sequence[tuple[PersonRow, PersonRow]],
    local: datetime,
) -> str | None:
    """Why the import needs confirming, or None if it does not.

    `changes` pairs each changed person as they are with what they would become.
    """

    standing_now = cache(partial(standing, local=local))

    def entry(person: PersonRow) -> set[str]:
        state = standing_now(bool(person.suspensions), person.valid_from, person.valid_until)
        return {"entry"} if state is Standing.ACTIVE else set()

    def group(person: PersonRow) -> set[str]:
        return {"group"} if person.memberships else set()

    def card(person: PersonRow) -> set[str]:
        return {"card"} if person.cards else set()

    effects = []
    for has in (entry, group, card):
        hit = sum(bool(has(old) - has(new)) for old, new in giving_way(changes))
        among = sum(bool(has(person)) for person in giving_way(managed)) if hit else 0
        if any(hit >= least and hit > share * among for least, share in SWEEPING):
            whom = say("sweep_share", "{hit:,} of {among:,} people", hit=hit, among=among)
            effects.append(
                {
                    entry: say("sweep_entry", "shut out {whom}", whom=whom),
                    group: say("sweep_groups", "leave {whom} in no group", whom=whom),
                    card: say("sweep_cards", "clear the cards of {whom}", whom=whom),
                }[has]
            )
    effects += [
        say("sweep_admin", "shut out the admin {id}", id=old.id)
        for old, new in changes
        if old.role == Role.ADMIN and (entry(old) - entry(new) or group(old) - group(new))
    ]
    if not effects:
        return None
    return say("list_would", "the list would {effects}", effects=joined(effects))
