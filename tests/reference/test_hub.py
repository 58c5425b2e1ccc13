"""A hub with doors and the reference model go through the same steps, and agree on who gets in."""

from contextlib import closing

from hypothesis import note

from hub.conftest import needs_nats  # noqa: F401 (a fixture)
from palmgate.service.uplink import line, uplink
from reference import hubs, steps
from reference.network import Door, Hub
from reference.rules import World
from reference.running import Office, run
from reference.twins import Twins, effects

MISHAPS = [[], ["machine"], ["machine", "ledger on the stick"]]
MUST_HAPPEN = {
    *("edit", "remove", "import_list", "set_group", "join", "set_door", "revoke"),
    *("settle keep", "settle merge", "settle remove", "restore", "restore of a door"),
}


class HubAndDoors(Office):
    """The door "front" is always there. The door "side" joins with a past, and may be replaced."""

    make_hub, make_door, make_twins = Hub, Door, Twins

    def begin(self, random):
        hub = self.make_hub(self.folder / "hub", self.clock, self.pins)
        self.stack.enter_context(closing(hub)).start()
        self.site = self.make_twins(hub, World(self.now, doors={}))
        self.site.open_the_office("hr")
        for _ in range(random.randint(0, 6)):
            self.take(random, *steps.EDITS, steps.add, steps.remove)
        self.site.join("front", True, self.new_kiosk())
        self.join(random.choice([False, True]), random)

    def moves(self):
        own = [
            self.change_a_door,
            self.change_a_door,
            self.replace_the_side_door,
            self.restore_the_side_door,
        ]
        own += [self.restore_the_hub_after_some_changes]
        own += [self.restore_the_hub] * bool(self.site.backups)
        own += [self.settle, self.settle, self.merge_before_the_nightly_lists] * (
            2 * bool(self.in_clash())
        )
        return [*super().moves(), *own]

    def new_kiosk(self):
        kiosk = self.make_door(self.folder / f"door {next(self.serials)}", self.clock, self.pins)
        self.stack.enter_context(closing(kiosk)).start()
        return self.make_twins(kiosk, World(self.now, settings=dict(steps.FIRST_SETTINGS)))

    def join(self, everyone, random):
        self.side = self.new_kiosk()
        self.side.open_the_office(source := random.choice(list(steps.IDS_ON_LIST)))
        for _ in range(random.randint(0, 8)):
            kinds = [each for each in self.anything(self.side) if each is not steps.wait]
            self.take(random, *kinds, steps.remove, site=self.side)
        self.lone_backup = self.side.product.back_up(automatic=False)
        note(f"    the kiosk with the list {source} joins as side, {everyone=}")
        self.site.join("side", everyone, self.side)

    def replace_the_side_door(self, random):
        note("    revoke side")
        self.site.take("revoke", {"door": "side"})
        self.take(random, steps.set_door, steps.set_door, *steps.EDITS[:2])
        self.join(random.choice([None, None, False, True]), random)

    def change_a_door(self, random):
        self.take(random, steps.set_door, steps.set_lockdown)

    def in_clash(self):
        """Which of two candidates a merge takes is not laid down, so those are left out."""
        world = self.site.world
        clashing = [each for each in world.people.values() if each.clashes]
        return sorted(each.id for each in clashing if len(hubs.others_in_clash(world, each)) < 2)

    def settle(self, random, how=None):
        how = how or random.choice(["keep", "remove"])
        note(f"    {how} {(who := random.choice(self.in_clash()))}")
        self.site.take("settle", {"who": who, "how": how})

    def merge_before_the_nightly_lists(self, random):
        self.settle(random, "merge")
        for _ in range(2):
            self.import_a_list(random)

    def restore_the_hub(self, random):
        mishaps = random.choice(MISHAPS)
        note(f"    restore after losing {mishaps}")
        self.site.product.catch_up(fully=True)
        self.site.restore(self.site.backups[-1], mishaps, yes=False)

    def restore_the_hub_after_some_changes(self, random):
        note("    backup")
        self.site.back_up(automatic=random.random() < 0.5)
        for _ in range(random.randint(1, 4)):
            self.take(random, *self.anything(self.site), steps.set_door, steps.set_lockdown)
        self.restore_the_hub(random)

    def restore_the_side_door(self, random):
        """It asks before it becomes a lone kiosk again, and otherwise the hub's word counts."""
        door = self.side.product
        file = door.back_up(automatic=False)
        self.take(random, *steps.EDITS, steps.remove)
        note(f"    restore side after losing {(mishaps := random.choice(MISHAPS[:2]))}")
        door.suffer(mishaps)
        assert door.restore(self.lone_backup, yes=False) is None, "it is a lone kiosk again"
        assert door.restore(file, yes=False)
        door.start()
        self.site.product.catch_up(fully=True)
        self.site.check_unchanged()
        effects["restore of a door"] += 1


def test_the_doors_of_a_hub_admit_whom_the_model_does_and_nobody_gains_unasked(monkeypatch):
    # Most of the time would go on waiting for a door to look, report or connect again.
    monkeypatch.setattr(line, "RETRY_S", 0.1)
    for name in ("LOOK_S", "RETRY_S", "CONFIRM_WITHIN_S"):
        monkeypatch.setattr(uplink, name, 0.1)
    monkeypatch.setattr(uplink, "REPORT_EVERY_S", 0.4)
    run(HubAndDoors, examples=3, length=30, must_happen=MUST_HAPPEN)
