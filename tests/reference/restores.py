"""What a restore or a recovery may make of a site, as bounds that know nothing of the ledger.

At most what was allowed just before it. At least what the copy and every state since allowed.
"""

from copy import deepcopy
from dataclasses import replace

from reference.rules import opens, ways_in


def surely_kept(since, times):
    """Each (card, door, time) that one group has opened for one person in all these worlds."""
    ways = [
        {
            (card, door, time, holder and holder.tag, group)
            # Holidays are as they are now, since either choice may widen access.
            for card, door, time, holder, group in ways_in(
                replace(world, holidays=since[-1].holidays), times
            )
        }
        for world in since
    ]
    return {each[:3] for each in set.intersection(*ways)}


def given_back(before, after, times):
    """Also what opens nothing yet, such as the old card of someone who is suspended."""
    known = {person.tag: person for person in before.people.values()}
    for new in after.people.values():
        if not (old := known.get(new.tag)):
            yield f"{new.id} is back"
            continue
        gains = {
            "a lifted suspension": old.suspensions and not new.suspensions,
            "an earlier start": new.dates["first"] < old.dates["first"],
            "a later end": new.dates["last"] > old.dates["last"],
            "entry without a hand": new.no_hand > old.no_hand,
            "a card": new.cards.keys() - old.cards.keys(),
            "uses": (new.uses_left or 0) > (old.uses_left or 0),
            "hours": _hours(after, new, times) - _hours(before, old, times),
        }
        yield from (f"{new.id} has {what}" for what, is_gained in gains.items() if is_gained)
    if after.default != before.default:
        yield f"the default group is {after.default}"


def _hours(world, person, times):
    return {
        (door, time)
        for door in world.working_doors
        for time in times
        if any(opens(world, each, door, time) for each in person.memberships)
    }


def carried_on(shown, copy, history):
    """The world to go on with: the one that the product shows, and what only the model knows.

    What admins took away stays so. What the lists last said is as old as the copy.
    """
    world = deepcopy(shown)
    latest = {person.tag: person for each in history for person in each.people.values()}
    copied = {person.tag: person for person in copy.people.values()}
    world.removed, world.newcomers = set(history[-1].removed), dict(copy.newcomers)
    for person in world.people.values():
        last = latest[person.tag]
        person.taken, person.caps = set(last.taken), dict(last.caps)
        person.shortened, person.clashing_cards = dict(last.shortened), dict(last.clashing_cards)
        person.lists = deepcopy(copied.get(person.tag, last).lists)
    return world
