"""The model of a nightly list: it changes only what it gave, and gives nothing back unasked.

A row has "id" and "name", and may have "groups", "cards", "first", "last" and "status".
"""

from copy import deepcopy

from reference.office import require
from reference.rules import ANY_TIME, EVER, NEVER, Card, Membership, Person, wider

BLANK = {"first": EVER, "last": NEVER}


def import_list(world, source, rows, suspend_missing=False, yes=False, give_back=False, group=None):
    require(group is None or group in world.groups)
    before, has_limits, listed = deepcopy(world.people), bool(_limited_groups(world)), set()
    if group:
        world.newcomers[source] = group
    meant = [(row, *each) for row in rows for each in enumerate(meant_by(world, source, row, rows))]
    for row, is_a_double, person in meant:
        if is_a_double and "cards" in row:  # a new card can have only one holder
            row = row | {"cards": [card for card in row["cards"] if card in person.cards]}
        if person is None and row["id"] in world.removed and not give_back:
            continue
        if person and person.lists and source not in person.lists:
            continue
        for name in {*row.get("groups", ())} - world.groups.keys():
            require(not has_limits)
            world.groups[name] = {"*": ANY_TIME}
        if person is None:
            person = world.people[row["id"]] = Person(row["id"], row["name"])
            row = row if "groups" in row else row | {"groups": [_newcomers_group(world, source)]}
        span = {which: row.get(which, BLANK[which]) for which in BLANK}
        require(span["first"] <= span["last"] or span == person.dates)
        _apply(person, source, row, yes, give_back)
        listed.add(person.id)
    cards = [card for person in world.people.values() for card in person.cards]
    require(len(cards) == len({*cards}))
    theirs = [each for each in world.people.values() if source in each.lists]
    for person in theirs if suspend_missing else ():
        if person.id not in listed:
            person.suspensions.add(f"missing from {source}")
    require(yes or not _is_sweeping(world, [before[p.id] for p in theirs if p.id in before]))


def meant_by(world, source, row, rows):
    """Someone with a new ID goes by their old one, until the list has the new one.

    After a join, that can be two records of one person. None stands for someone new.
    """
    holder = world.people.get(row["id"])
    renamed = [
        person
        for _, person in sorted(world.people.items())
        if person.lists.get(source, {}).get("id") == row["id"]
        and person.name == row["name"]
        and all(each["id"] != person.id for each in rows)
    ]
    return [holder, *renamed] if not renamed or (holder and source in holder.lists) else renamed


def _limited_groups(world):
    return {name for name, grants in world.groups.items() if grants != {"*": ANY_TIME}}


def _newcomers_group(world, source):
    if (chosen := world.newcomers.get(source)) not in (None, "the default"):
        require(chosen in world.groups)
        return chosen
    limited = _limited_groups(world)
    require(world.default and (chosen or not limited or world.default in limited))
    world.newcomers[source] = "the default"
    return world.default


def _apply(person, source, row, yes, give_back):
    if not person.lists:  # a restore may have kept a list's suspension, and forgotten the list
        person.suspensions = {each.replace("a list", source) for each in person.suspensions}
    said = person.lists.setdefault(source, {})
    person.name, said["id"] = row["name"], row["id"]
    # After a merge, a list dates its own memberships, since the person has others too.
    is_merged = len(person.lists) > 1 or any(
        (each.first, each.last) != (EVER, NEVER) for each in _own(person, source)
    )
    had_own = bool(_own(person, source))
    if "groups" in row:
        span = [(said if is_merged else {}).get(which, BLANK[which]) for which in BLANK]
        _groups(person, source, row["groups"], span, give_back)
    if "cards" in row:
        _cards(person, source, row["cards"], give_back)
    for which in BLANK.keys() & row.keys():
        dates_own, wishes = is_merged and had_own, (row[which], yes, give_back)
        if not dates_own or _date_memberships(person, source, which, *wishes):
            _date(person, source, which, *wishes, may_narrow=not dates_own)
    person.suspensions.discard(f"missing from {source}")
    if row.get("status") == "Cancelled":
        person.suspensions.add(f"status on {source}")
    elif row.get("status") == "Active":
        person.suspensions.discard(f"status on {source}")


def _own(person, source):
    return {each for each in person.memberships if each.giver == source}


def _groups(person, source, names, span, give_back):
    own = _own(person, source)
    person.memberships -= {each for each in own if {each.group, each.listed_as}.isdisjoint(names)}
    for name in {*names} - {name for each in own for name in (each.group, each.listed_as)}:
        if give_back or name not in person.taken:
            person.taken.discard(name)
            person.memberships -= _own(person, "default")
            person.memberships.add(Membership(name, source, *span))


def _cards(person, source, numbers, give_back):
    for number, card in list(person.cards.items()):
        if number in numbers and card.giver == "admin":
            person.cards[number] = card._replace(giver=source)
        elif number not in numbers and card.giver == source:
            del person.cards[number]
    for number in {*numbers} - person.cards.keys() - person.clashing_cards.keys():
        if give_back or number not in person.taken:
            person.taken.discard(number)
            person.cards[number] = Card(source)


def _date(person, source, which, wanted, yes, give_back, may_narrow):
    said, cap = person.lists[source], person.caps.get(which)
    present, earlier = person.dates[which], said.get(which, BLANK[which])
    is_its_own = person.shortened.get(which) == source or not wider(which, earlier, present)
    if not wider(which, wanted, present):
        is_extended_by_admin = wider(which, present, earlier)
        if may_narrow and (wider(which, earlier, wanted) or not is_extended_by_admin):
            person.dates[which] = wanted
    elif cap and wider(which, wanted, cap):
        is_new_blank = wanted == BLANK[which] != earlier
        if is_new_blank and not yes:
            return
        if give_back:
            person.dates[which] = wanted
            del person.caps[which]
        elif which in said:
            person.dates[which] = cap
    elif yes or (wanted != BLANK[which] and is_its_own):
        person.dates[which] = wanted
    else:
        return
    said[which] = wanted
    if wider(which, present, person.dates[which]):
        person.shortened[which] = source
    elif present != person.dates[which]:
        person.shortened.pop(which, None)


def _date_memberships(person, source, which, wanted, yes, give_back):
    """Returns false if it waits for a yes. Where a date is not the list's, an admin has set it."""
    own, earlier = _own(person, source), person.lists[source].get(which, BLANK[which])
    if wanted == BLANK[which] and not yes and any(getattr(m, which) != wanted for m in own):
        return False
    for each in own:
        present = getattr(each, which)
        if wider(which, wanted, present):
            changes = give_back or not wider(which, earlier, present)
        else:
            is_extended = present != BLANK[which] and wider(which, present, earlier)
            changes = wider(which, earlier, wanted) or not is_extended
        if changes and present != wanted:
            person.memberships = person.memberships - {each} | {each._replace(**{which: wanted})}
    return True


def _is_sweeping(world, theirs_before):
    """Whether three or more, and over half, lose their entry, all their groups or all cards."""

    def entry(person):
        return not person.suspensions and (
            person.dates["first"] <= world.now.date() <= person.dates["last"]
        )

    for has in (entry, lambda person: person.memberships, lambda person: person.cards):
        had = [each for each in theirs_before if has(each)]
        lost = [each for each in had if not has(world.people[each.id])]
        if len(lost) >= 3 and 2 * len(lost) > len(had):
            return True
    return False
