"""A site twice, as the model and as the product, and the checks that follow each step."""

from collections import Counter
from copy import deepcopy
from datetime import timedelta
from typing import NamedTuple

from reference import hubs, lists, office, restores, steps
from reference.naming import is_named
from reference.rules import NEVER, RefusedError, World, access

# Nine hours apart, these fall on both sides of most limits, in a week and a half.
SAMPLE = [timedelta(hours=9 * number) for number in range(30)]
effects = Counter()  # how often each kind of step has changed something


class Copy(NamedTuple):
    file: object  # none for a snapshot
    age: int  # its place in the history
    restores: int  # how many there had been


class Twins:
    def __init__(self, product, world: World):
        self.product, self.world, self.history = product, world, [world]
        self.files = {source: steps.first_list(source) for source in steps.IDS_ON_LIST}
        self.cards, self.backups, self.snapshot, self.restores = set(), [], None, 0
        self.open = self._ask_the_product()

    @property
    def times(self):
        return [self.world.now + each for each in SAMPLE]

    @property
    def copies(self):
        return sorted(filter(None, [*self.backups, self.snapshot]), key=lambda each: each.age)

    def open_the_office(self, source):
        """Two groups with hours, and the people of one list, who need no hand."""
        self.take("set_group", {"group": "Day", "hours": "mon-sun 06:00-21:00"})
        self.take("set_group", {"group": "Night", "hours": "mon-fri 21:00-06:00"})
        self.take("import_list", {"source": source, "rows": [*self.files[source].values()]})

    def join(self, door, everyone, kiosk):
        self.cards |= kiosk.cards
        given = {"door": door, "everyone": everyone}
        self.take("join", given | {"kiosk": kiosk.world}, given | {"kiosk": kiosk.product})

    def take(self, step, given, given_to_product=None):
        before, after = self.world, deepcopy(self.world)
        is_expected = _is_done(lambda: _take_in_model(after, step, deepcopy(given)))
        after = after if is_expected else deepcopy(before)
        self.cards |= {card for each in after.people.values() for card in each.cards}
        if after.now != before.now:
            self.product.take(step, given)
            self._go_on_with(after)
            self.check_agreement()
            effects[step] += 1
            return
        outcome = _is_done(lambda: self.product.take(step, given_to_product or given))
        was_open = self.open
        self._go_on_with(after)
        unnamed = [
            gain
            for gain in sorted(self.open.keys() - was_open.keys())
            if not (outcome and is_named(step, given, before, after, gain, self.open[gain]))
        ]
        assert not unnamed, f"a gain that the step did not name: {_in_words(unnamed)}"
        self.check_agreement()
        self.check_outcome(outcome, is_expected)
        for kind in (
            _kinds(step, given) if after != before else [f"{step}, refused"] * (not outcome)
        ):
            effects[kind] += 1
        if step == "import_list":  # a list cannot say that its new people need no hand
            for who in sorted(after.people.keys() - before.people.keys()):
                self.take("edit", {"who": who, "no_hand": NEVER})

    def check_outcome(self, outcome, is_expected):
        assert bool(outcome) == bool(is_expected), f"the product: {outcome!r}, unlike the model"

    def check_agreement(self):
        expected = access(self.world, self.times)
        admitted, refused = (
            self.open.items() - expected.items(),
            expected.items() - self.open.items(),
        )
        assert not admitted, f"the product wrongly admits {_in_words(dict(admitted))}"
        assert not refused, f"the product wrongly refuses {_in_words(dict(refused))}"
        self.check_records()

    def check_unchanged(self):
        self._go_on_with(deepcopy(self.world))
        self.check_agreement()

    def check_records(self):
        """What opens nothing yet would show only many steps later."""
        shown, expected = _records(self.shown), _records(self.world)
        for key in sorted(shown.keys() | expected.keys()):
            found, wanted = shown.get(key), expected.get(key)
            assert found == wanted, f"{key} is\n{found}\nand in the model\n{wanted}"

    def back_up(self, automatic):
        file = self.product.back_up(automatic)
        self.backups.append(Copy(file, len(self.history) - 1, self.restores))
        effects["automatic backup" if automatic else "backup by hand"] += 1

    def take_snapshot(self):
        self.product.snapshot()
        self.snapshot = Copy(None, len(self.history) - 1, self.restores)

    def restore(self, copy, mishaps, yes):
        """Returns false if the ledger is lost, which leaves nothing to hold the product to."""
        self.product.suffer(mishaps)
        is_sound = not {"machine", "database"} & {*mishaps}
        is_lost = {"database", "ledger"} <= {*mishaps}
        # Going back lost some gains, and a copy from before then may have them.
        may_have_more = self.restores > copy.restores
        told = self.product.restore(copy.file, yes=False)
        if is_asked := told is None:
            assert is_lost or may_have_more or (is_sound and not copy.file), "it asks for no reason"
            if is_sound and not yes:
                self.product.start()
                self.check_unchanged()
                return True
            told = self.product.restore(copy.file, yes=True)
        self.product.start()
        if is_lost and is_asked and not told.knows_withdrawals:
            effects["restore without a ledger"] += 1
            return False
        is_named = (is_asked and told.given_back) or (may_have_more and not is_sound)
        self.check_restored(copy, may_gain=bool(is_named))
        effects["restore" if copy.file else "recovery"] += 1
        effects.update(f"restore after losing the {each}" for each in mishaps)
        return True

    def check_restored(self, copy, may_gain):
        before, was_open, since = self.world, self.open, self.history[copy.age :]
        self._go_on_with(restores.carried_on(self.product.shown(), since[0], self.history))
        self.restores, self.snapshot = self.restores + 1, None if copy.file else self.snapshot
        if not may_gain:
            gains = self.open.keys() - was_open.keys()
            assert not gains, f"the restore gave back {_in_words(gains)}"
            latent = list(restores.given_back(before, self.world, self.times))
            assert not latent, f"after the restore, {latent}"
        losses = restores.surely_kept(since, self.times) - self.open.keys()
        assert not losses, f"the restore lost {_in_words(losses)}"
        self.check_agreement()

    def restore_as_it_was(self, copy):
        self.product.suffer([])
        assert self.product.restore(copy.file, yes=False, as_it_was=True)
        self.product.start()
        world = deepcopy(self.history[copy.age])
        world.now, world.lockdowns = self.world.now, world.lockdowns | self.world.lockdowns
        self._go_on_with(world)
        self.check_agreement()
        self.backups = [Copy(copy.file, len(self.history) - 1, self.restores)]
        self.snapshot = None
        effects["restore as it was"] += 1

    def _go_on_with(self, world):
        self.world, self.shown = world, self.product.shown()
        for who, person in world.people.items():
            if not person.tag and who in self.shown.people:
                person.tag = self.shown.people[who].tag
        self.history.append(world)
        self.open = self._ask_the_product()

    def _ask_the_product(self):
        return self.product.access(sorted(self.cards), self.times)


def _take_in_model(world, step, given):
    getattr(next(each for each in (office, lists, hubs) if hasattr(each, step)), step)(
        world, **given
    )


class _Refusal(str):
    """False, with the reason."""

    def __bool__(self):
        return False


def _is_done(action):
    try:
        action()
    except RefusedError as error:
        return _Refusal(error)
    return True


def _kinds(step, given):
    options = {
        "edit": given.keys() - {"who"},
        "import_list": given.keys() - {"source", "rows", "group"},
        "settle": [given.get("how")],
    }
    return [step, *(f"{step} {each}" for each in options.get(step, ()))]


def _records(world):
    people = {
        who: (p.dates, p.suspensions, p.memberships, {*p.cards}, p.no_hand, p.uses_left)
        for who, p in world.people.items()
    }
    return people | {"groups": world.groups, "default": world.default, "holidays": world.holidays}


def _in_words(ways):
    first = min(ways, key=lambda each: each[::-1])
    return f"{first[0]} at {first[1]} on {first[2]:%a %d %H:%M}, and {len(ways) - 1} more"
