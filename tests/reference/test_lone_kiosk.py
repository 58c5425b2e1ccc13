"""A lone kiosk and the reference model go through the same steps, and agree on who gets in."""

from contextlib import closing

from hypothesis import note

from reference import steps
from reference.product import Kiosk
from reference.rules import World
from reference.running import Office, run
from reference.twins import Twins

DAMAGE = [[], ["database"], ["ledger"], ["database", "ledger"]]
MISHAPS = [[], ["machine"], ["machine"], *DAMAGE, "as it was"]
MUST_HAPPEN = {
    *("add", "remove", "rename", "issue_pass", "come_in", "wait", "change_setting"),
    *("set_group", "close_group", "move_members", "set_default", "set_holiday", "set_lockdown"),
    *(f"edit {each}" for each in ("groups", "add_groups", "remove_groups", "span", "suspended")),
    *(f"edit {each}" for each in ("cards", "add_cards", "remove_cards", "first", "last")),
    *(f"import_list {each}" for each in ("suspend_missing", "yes", "give_back")),
    *(f"{each}, refused" for each in ("edit", "set_group", "set_holiday")),
    *("backup by hand", "automatic backup", "restore", "restore as it was", "recovery"),
    *(f"restore after losing the {each}" for each in ("machine", "database", "ledger")),
}


class LoneKiosk(Office):
    make_kiosk, make_twins = Kiosk, Twins

    def begin(self, random):
        folder = self.folder / f"kiosk {next(self.serials)}"
        kiosk = self.stack.enter_context(closing(self.make_kiosk(folder, self.clock, self.pins)))
        kiosk.start()
        self.site = self.make_twins(kiosk, World(self.now, settings=dict(steps.FIRST_SETTINGS)))
        self.site.open_the_office("hr")

    def moves(self):
        own = [self.change_a_setting, self.make_a_copy, *[self.go_back_after_some_changes] * 2]
        return [*super().moves(), *own, *[self.go_back] * bool(self.site.copies)]

    def change_a_setting(self, random):
        self.take(random, steps.change_setting, steps.change_setting, steps.set_lockdown)

    def make_a_copy(self, random):
        kind = random.choice(["backup by hand", "automatic backup", "snapshot"])
        note(f"    {kind}")
        if kind == "snapshot":
            self.site.take_snapshot()
        else:
            self.site.back_up(automatic=kind == "automatic backup")

    def go_back(self, random):
        """By a restore or a recovery, mostly to the latest copy."""
        copy = random.choice([*self.site.copies, *self.site.copies[-1:] * 3])
        mishaps, yes = random.choice(MISHAPS if copy.file else DAMAGE), random.random() < 0.5
        note(f"    back to {copy.file.name if copy.file else 'the snapshot'}: {mishaps}, {yes=}")
        if mishaps == "as it was":
            self.site.restore_as_it_was(copy)
        elif not self.site.restore(copy, mishaps, yes=yes or not copy.file):
            self.begin(random)

    def go_back_after_some_changes(self, random):
        self.make_a_copy(random)
        for _ in range(random.randint(1, 6)):
            self.take(random, *self.anything(self.site), steps.change_setting, steps.set_lockdown)
        self.go_back(random)


def test_a_lone_kiosk_admits_whom_the_model_does_and_nobody_gains_unasked():
    run(LoneKiosk, examples=8, length=40, must_happen=MUST_HAPPEN)
