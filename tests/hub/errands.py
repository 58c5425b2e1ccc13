"""What a test asks of a hub or a door that runs in a process of its own."""

from datetime import date

from palmgate.access.details import Details
from palmgate.service.people import people, removal

GONE = "gone"


def change(node, person_id, name, value):
    site = node.site
    if name == GONE:
        removal.remove_person(site, person_id, "test")
    elif name == "has_hands":
        removal.erase_hands(site, person_id, None, "test")
    elif name == "new":
        people.add_person(site, person_id, Details(card=value, no_hand_until=date.max), "test")
    else:
        people.edit_person(site, person_id, Details(**{name: value}), "test")


def service(node, function, *arguments):
    return function(node.site, *arguments)


def everything(node):
    state = node.site.state
    copies = state.copies.people(state.roster.uuids())
    keys = [key for each in copies.values() for key in each.hands.values()]
    hands = {hand.uuid: (hand.parts["placements"], hand.key) for hand in state.copies.hands(keys)}
    return {
        each.id: vars(each) | {"hands": [hands.get(key) for key in each.hands.values()]}
        for each in copies.values()
    }


def rules(node):
    return node.site.state.entrants.grants(), node.site.state.entrants.holidays()


def entries(node, door=None):
    return [(e.at, e.event, e.actor, e.reason) for e in node.log(door=door)]


def position(node):
    """Of the hub, or of a door that has nothing left to fetch, send or end."""
    site = node.site
    site.journal.flush()
    if site.hub:
        return site.hub.identity.epoch, site.state.feed.head()
    membership, state = site.link.membership, site.state
    is_busy = (
        membership.log_stored != state.log.newest_seq()
        or state.database.read("SELECT 1 FROM awaited_hands")
        or state.holds.subjects("bar", "unsent-removal", "unsent-suspension")
        or site.in_lockdown
    )
    return None if is_busy else (membership.epoch, membership.cursor)
