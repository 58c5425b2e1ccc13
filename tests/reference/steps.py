"""What an admin might do next, as a step's name and its arguments.

There are few IDs, cards, groups and days, so that the steps meet each other often.
"""

from datetime import date, timedelta

from reference.rules import ANY_TIME, EVER, HOURS, LET_IN_BY_MODE, NEVER

NAMES = dict(zip("123456", ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay"], strict=True))
IDS_ON_LIST = {"hr": "123", "gym": "345"}
MONDAY = date(2027, 1, 4)
PAST, *DAYS = (MONDAY + timedelta(days) for days in (-3, 0, 2, 5, 8))
LASTS, FIRSTS = [NEVER, *DAYS, PAST], [EVER, EVER, PAST, *DAYS[:2]]
SETTINGS = {
    "door.mode": list(LET_IN_BY_MODE),
    "door.open_hours": [None, *HOURS],
    "liveness.enforce": [True, False],
}
FIRST_SETTINGS = {name: values[0] for name, values in SETTINGS.items()}


class Dice:
    def __init__(self, random, world, serials):
        self.random, self.world, self.serials = random, world, serials

    def pick(self, choices):
        return self.random.choice(list(choices))

    def some(self, choices, most=2):
        return sorted({self.pick(choices) for _ in range(self.pick([1, 0, 1, most]))})

    def chance(self, one_in):
        return self.random.randrange(one_in) == 0

    def group(self):
        return self.pick(self.groups)

    @property
    def groups(self):
        return sorted({*self.world.groups, "Day", "Night"})

    def member(self):
        return self.someone(p.id for p in self.world.people.values() if not p.is_visitor)

    def someone(self, ids):
        """Most faults take several steps about one person, so half of them are about Cleo."""
        ids = sorted(ids)
        return self.pick([each for each in ids if each == "3"] * (len(ids) - 1) + ids)

    def card(self, who):
        """Mostly one of their own two."""
        owner = self.pick(NAMES) if self.chance(8) else who[0]
        return f"{owner}:{self.pick([101, 102])}"


def one_of(kinds, dice):
    """Each kind is one of the functions below. Name one twice to have it more often."""
    has_members = any(not each.is_visitor for each in dice.world.people.values())
    return (dice.pick(kinds) if has_members else add)(dice)


def add(dice):
    who = dice.pick([each for each in NAMES if each not in dice.world.people] or NAMES)
    given = {"who": who, "name": NAMES[who], "cards": [dice.card(who)], "no_hand": NEVER}
    if dice.chance(2):
        given["groups"] = dice.some(dice.groups)
    if dice.chance(3):
        given["last"] = dice.pick(LASTS)
    return "add", given


def edit_groups(dice):
    given = {"who": dice.member()}
    match dice.pick(["remove_groups", "groups", "add_groups", "span"]):
        case "groups":
            given["groups"] = dice.some(dice.groups)
        case "span":
            span = dice.pick(FIRSTS), dice.pick(LASTS)
            given |= {
                dice.pick(["add_groups", "groups"]): [_their_group(dice, given["who"])],
                "span": span,
            }
        case "add_groups":
            given["add_groups"] = [dice.group()]
        case _:
            given["remove_groups"] = [_their_group(dice, given["who"])]
    return "edit", given | ({"suspended": dice.chance(2)} if dice.chance(6) else {})


def _their_group(dice, who):
    return dice.pick([*sorted(dice.world.people[who].groups) * 3, *dice.groups])


def edit_cards(dice):
    who = dice.member()
    match dice.pick(["cards", "add_cards", "remove_cards"]):
        case "cards":
            given = {"cards": sorted({dice.card(who) for _ in range(dice.pick([1, 0, 2]))})}
        case "add_cards":
            given = {"add_cards": [dice.card(who)]}
        case _:
            given = {"remove_cards": [dice.pick(sorted(dice.world.people[who].cards) or ["1:101"])]}
    return "edit", {"who": who, **given}


def edit_dates(dice):
    which, days = dice.pick([("last", LASTS), ("last", LASTS), ("first", FIRSTS)])
    return "edit", {"who": dice.someone(dice.world.people), which: dice.pick(days)}


def edit_no_hand(dice):
    return "edit", {"who": dice.member(), "no_hand": dice.pick([NEVER, EVER, *DAYS[1:]])}


def suspend_or_resume(dice):
    people = dice.world.people
    who = dice.pick([*sorted(each for each in people if people[each].suspensions) * 3, *people])
    return "edit", {"who": who, "suspended": not people[who].suspensions or dice.chance(4)}


def remove(dice):
    return "remove", {"who": dice.pick(sorted(dice.world.people))}


def rename(dice):
    return "rename", {"who": dice.member(), "to": dice.pick("786123")}


def issue_pass(dice):
    number = next(dice.serials)
    return "issue_pass", {
        "name": f"Guest {number}",
        "last": dice.pick([*DAYS[::-1], MONDAY + timedelta(200)]),
        "card": f"9:{number}" if dice.chance(3) else None,
        "doors": dice.some(dice.world.doors) if dice.chance(2) else [],
        "groups": [dice.group()] if dice.chance(3) else [],
        "uses": dice.pick([1, None, 2]),
    }


def use_or_extend_pass(dice):
    if not (visitors := [each for each in dice.world.people.values() if each.is_visitor]):
        return issue_pass(dice)
    visitor = visitors[dice.pick(range(len(visitors)))]
    if dice.chance(3):
        return "edit", {"who": visitor.id, "last": dice.pick(LASTS)}
    return "come_in", {"card": min(visitor.cards), "door": dice.pick(dice.world.working_doors)}


def set_group(dice):
    return "set_group", {
        "group": dice.group(),
        "hours": dice.pick([*HOURS, None, None, ANY_TIME]),
        "door": dice.pick(["*", "*", *dice.world.doors]),
        "yes": dice.chance(4),
    }


def reorganize(dice):
    match step := dice.pick([*["move_members", "set_default", "close_group"] * 2, "remove_group"]):
        case "move_members":
            return step, {"group": _their_group(dice, dice.member()), "to": dice.group()}
        case "set_default":
            return step, {"group": dice.pick([*dice.groups, None])}
    return step, {"group": dice.group()}


def set_holiday(dice):
    day = dice.pick([*sorted(dice.world.holidays) * 2, *DAYS, PAST])
    return "set_holiday", {"day": day, "on": day not in dice.world.holidays, "yes": dice.chance(3)}


def change_setting(dice):
    name = dice.pick(SETTINGS)
    others = [each for each in SETTINGS[name] if each != dice.world.settings[name]]
    return "change_setting", {"name": name, "value": dice.pick(others)}


def set_lockdown(dice):
    door = dice.pick(sorted(dice.world.lockdowns - dice.world.revoked) or dice.world.working_doors)
    return "set_lockdown", {"door": door, "on": door not in dice.world.lockdowns}


def wait(dice):
    return "wait", {"hours": dice.pick([9, 18, 45]) if dice.world.now.date() < DAYS[-1] else 0}


def first_list(source):
    return {
        who: {"id": who, "name": NAMES[who], "groups": ["Day"], "cards": [f"{who}:101"]}
        | {"first": EVER, "last": DAYS[2], "status": "Active"}
        for who in IDS_ON_LIST[source]
    }


def nightly_list(files):
    """`files` has each source's rows. From night to night only a few cells change."""

    def import_list(dice):
        source = dice.pick([*files, "hr"])
        rows, cells = files[source], {"last": [*LASTS, NEVER], "first": FIRSTS}
        cells["status"] = ["Cancelled", "Active", "Active"]
        for _ in range(dice.pick([1, 0, 2, 3])):
            row = rows[dice.someone(rows)]
            match column := dice.pick(["last", "groups", "cards", "status", "last", "first"]):
                case "groups":
                    row[column] = dice.some(dice.groups)
                case "cards":
                    row[column] = dice.some([f"{row['id']}:101", f"{row['id']}:102"])
                case _:
                    row[column] = dice.pick(cells[column])
        absent = dice.pick([None, None, *rows])
        lacking = dice.pick([None] * 6 + ["groups", "cards", "last", "status"])
        given = {"source": source, "rows": []}
        for row in (each for who, each in rows.items() if who != absent):
            given["rows"].append({key: value for key, value in row.items() if key != lacking})
        for option, one_in in (("suspend_missing", 2), ("yes", 4), ("give_back", 5)):
            given |= {option: True} if dice.chance(one_in) else {}
        if lacking == "groups" and dice.chance(2):
            given["group"] = dice.group()
        return "import_list", given

    return import_list


def set_door(dice):
    door = dice.pick(dice.world.doors)
    return "set_door", {"door": door, "everyone": not dice.world.doors[door]}


EDITS = (edit_groups, edit_cards, edit_dates, suspend_or_resume, edit_groups, edit_dates)
COMINGS_AND_GOINGS = (add, remove, rename, edit_no_hand, use_or_extend_pass)
RULES = (*(set_group, reorganize, set_holiday) * 2, wait)
