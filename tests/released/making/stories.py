"""What the admins of the kept states did, before and after the backup. An ID says what it is for.

Days are those of the week in `survey.py`, which is 22 to 28 March 2027.
"""

from datetime import date, datetime

from released.survey import ZONE

ALWAYS = date.max
TUE, WED, THU, FRI, SAT = (date(2027, 3, day) for day in range(23, 28))
DAYTIME = "mon-fri 08:00-18:00"


class Office:
    """Remembers the cards and PINs that it gives out. Each release adds its own calls."""

    def __init__(self, site, issued=None):
        self.site, self.issued = site, issued or {"cards": [], "passes": [], "PINs": {}}

    def new_card(self):
        cards = self.issued["cards"]
        cards.append(f"1:{101 + len(cards)}")
        return cards[-1]

    def give_pin(self, person_id, pin, *, duress=False):
        self.issued["PINs"].setdefault(person_id, []).append(pin)
        self.set_pin(person_id, pin, duress)


def write_settings(folder):
    folder.mkdir(mode=0o700)
    (folder / "palmgate.toml").write_text(f'[site]\ntime_zone = "{ZONE.key}"\n')


def table(*rows):
    return "".join(f"{row}\n" for row in rows).encode()


def begin_simply(office):
    """With what every release can do."""
    add, card = office.add, office.new_card
    office.holiday(FRI)
    office.group("Days", DAYTIME)
    office.group("Nights", "mon-sun 22:00-06:00")
    office.group("Weekends", "sat,sun,hol 09:30-14:00")
    office.group("Any time")
    office.group("Narrowed", "mon-sat 06:00-22:00")
    office.group("Widened", "tue 10:00-12:00")

    add("no-group")
    add("no-group-card", card=card(), no_hand_until=ALWAYS)
    add("no-hand-until", card=card(), no_hand_until=WED)
    add("days", group="Days", card=card())
    add("nights", group="Nights", card=card(), no_hand_until=ALWAYS)
    add("weekends", group="Weekends")
    add("any-time", group="Any time")
    add("narrowed", group="Narrowed")
    add("widened", group="Widened")
    add("suspended", suspended=True, card=card(), no_hand_until=ALWAYS)
    add("expired", valid_until=date(2027, 2, 1))
    add("not-yet-valid", valid_from=date(2027, 6, 1))
    add("part-of-week", group="Days", valid_from=TUE, valid_until=THU)
    add("pins", no_hand_until=ALWAYS)
    office.give_pin("pins", "1111")
    office.give_pin("pins", "1112", duress=True)
    add("admin")
    office.role("admin", "admin")
    add("enroller", group="Days")
    office.role("enroller", "enroller")

    add("later-removed", card=card(), no_hand_until=ALWAYS)
    add("later-suspended", card=card(), no_hand_until=ALWAYS)
    add("later-unsuspended", suspended=True)
    add("later-no-card", card=card(), no_hand_until=ALWAYS)
    add("later-other-card", card=card(), no_hand_until=ALWAYS)
    add("later-needs-hand", card=card(), no_hand_until=ALWAYS)
    add("later-ends-sooner", valid_until=SAT)
    add("later-ends-later", valid_until=TUE)
    add("later-first-group")
    add("later-new-group")
    add("later-other-group", group="Days")
    add("later-no-group", group="Days")
    add("later-other-pin")
    office.give_pin("later-other-pin", "2221")
    add("later-demoted")
    office.role("later-demoted", "admin")


def go_on_simply(office):
    edit = office.edit
    office.holiday(WED)
    office.group("Narrowed", "mon-thu 09:00-12:00")
    office.group("Widened")
    office.group("Mornings", "mon-sun 06:00-09:00")
    office.remove("later-removed")
    edit("later-suspended", suspended=True)
    edit("later-unsuspended", suspended=False)
    edit("later-no-card", card=None)
    edit("later-other-card", card=office.new_card())
    edit("later-needs-hand", no_hand_until=None)
    edit("later-ends-sooner", valid_until=TUE)
    edit("later-ends-later", valid_until=SAT)
    edit("later-first-group", group="Days")
    edit("later-new-group", group="Mornings")
    edit("later-other-group", group="Nights")
    edit("later-no-group", group=None)
    office.give_pin("later-other-pin", "2222")
    office.role("later-demoted", None)
    office.add("later-added", card=office.new_card(), no_hand_until=ALWAYS)


def begin_fully(office):
    """With what 0.2.0 added, too."""
    begin_simply(office)
    add = office.add
    office.grant("No doors", {})
    office.grant("Keyholders", {"*": ["mon-sun 05:00-23:00"]}, offline=True)
    office.grant("Once keyholders", {"*": []}, offline=True)
    office.grant("Main only", {"main": ["mon,thu 12:00-13:30"]})
    add("several-groups", groups=["Days", "Nights", "Weekends"])
    add("no-doors", groups=["No doors"], card=office.new_card(), no_hand_until=ALWAYS)
    add("no-doors-and-days", groups=["No doors", "Days"])
    add("keyholder", groups=["Keyholders", "Nights"])
    add("main-only", groups=["Main only"])
    start, end = (datetime.fromisoformat(each) for each in (f"{TUE} 09:30", f"{THU} 15:30"))
    add("to-the-minute", valid_from=start, valid_until=end)
    add("later-fewer-groups", groups=["Days", "Nights"])
    add("later-more-groups", groups=["Days"])
    add("later-not-offline", groups=["Once keyholders"])
    office.issue_pass("pass-pin", valid_from=TUE, valid_until=end)
    office.issue_pass("pass-card", valid_until=THU, card=office.new_card(), groups=["Days"])
    office.issue_pass("pass-later-removed", valid_until=SAT)
    steady = _steady_members(office)
    later = "hr-later-missing,G,,,active", "hr-later-frozen,H,,,active", "hr-later-days,I,,,active"
    office.import_list("hr", table(*steady, *later, "hr-missing,F,,,active"))
    office.import_list("hr", table(*steady, *later))
    office.import_list("club", table("id,name", "club-member,J"))
    return steady


def go_on_fully(office, steady):
    go_on_simply(office)
    office.grant("Once keyholders", {"*": []}, offline=False)
    office.edit("later-fewer-groups", remove_groups=["Nights"])
    office.edit("later-more-groups", add_groups=["Nights"])
    office.remove("pass-later-removed")
    later = "hr-later-frozen,H,,,frozen", "hr-later-days,I,Days,,active"
    office.import_list("hr", table(*steady, *later))


def _steady_members(office):
    return (
        "id,name,group,card,status",
        f"hr-no-group,A,,{office.new_card()},active",
        "hr-days,B,Days,,active",
        "hr-several,C,Days|Weekends,,active",
        "hr-frozen,D,,,frozen",
    )
