"""Which gains a step names, judged by what was typed and not by what either side made of it."""

from reference.lists import BLANK, meant_by
from reference.rules import Membership, opens, wider


def is_named(step, given, before, after, gain, holder):
    """`gain` is a (card, door, time) that did not open before, and `holder` the ID that it has."""
    card, door, time = gain
    person = after.people.get(holder)
    match step:
        case "add" | "settle":
            merged = before.people.get(given["who"])
            is_kept = merged and person and person.tag in merged.clashes.values()
            return given.get("how") != "remove" and (holder == given["who"] or is_kept)
        case "issue_pass":
            return holder == given["name"] and door in (given["doors"] or after.doors)
        case "edit":
            return holder == given["who"] and _edit_names(after, given, *gain)
        case "set_group":
            is_meant = given["hours"] is not None or given["yes"] or given["door"] != "*"
            is_member = person and given["group"] in person.groups
            return is_meant and is_member and given["door"] in ("*", door)
        case "move_members":
            was_member = person and given["group"] in before.people[holder].groups
            return was_member and opens(after, Membership(given["to"], "admin"), door, time)
        case "set_holiday":
            return given["yes"]
        case "change_setting":
            return holder is None
        case "set_lockdown":
            return not given["on"] and door == given["door"]
        case "set_door":
            return given["everyone"] and door == given["door"]
        case "import_list":
            return person and _list_names(before, person, card, time, **given)
        case "join":
            return person and _join_names(before, after, person, door, given)
    return False


def _edit_names(world, given, card, door, time):
    groups = [*given.get("groups", ()), *given.get("add_groups", ())]
    return (
        given.get("suspended") is False
        or card in (*given.get("cards", ()), *given.get("add_cards", ()))
        or any(opens(world, Membership(each, "admin"), door, time) for each in groups)
        or ("first" in given and given["first"] <= time.date())
        or any(key in given and time.date() <= given[key] for key in ("last", "no_hand"))
    )


def _list_names(before, person, card, time, source, rows, yes=False, give_back=False, **_):
    """Its own people and their renewals, but nothing by a blank, nor what an admin took away."""
    meant = [(row, each) for row in rows for each in meant_by(before, source, row, rows)]
    for row, known in meant:
        if known is None and row["id"] == person.id:
            return give_back or row["id"] not in before.removed
        if known and known.id == person.id:
            is_taken = card in known.taken or any(
                wider(which, time.date(), known.dates[which]) and wider(which, time.date(), cap)
                for which, cap in known.caps.items()
            )
            is_by_a_blank = any(
                row.get(which) == blank != known.lists.get(source, {}).get(which, blank)
                and wider(which, time.date(), known.dates[which])
                for which, blank in BLANK.items()
            )
            return (give_back or not is_taken) and (yes or not is_by_a_blank)
    return False


def _join_names(before, after, person, door, given):
    """The new door, and for its people the others too if it is for everyone."""
    is_newcomer = all(person.tag != each.tag for each in before.people.values())
    return door == given["door"] or (is_newcomer and after.doors[given["door"]])
