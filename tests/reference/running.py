"""What both state machines share, and how long they run.

PALMGATE_REFERENCE_TIMES multiplies the examples, and PALMGATE_REFERENCE_SEED chooses others.
"""

import os
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from reference import steps
from reference.rules import EVER, NEVER
from reference.twins import effects
from support import FakeClock

SPARE_ROUNDS = 20
# Seeded by Hypothesis, whose own draws favor their first choice and would repeat a few steps.
RANDOM = st.randoms(use_true_random=True)


class Office(RuleBasedStateMachine):
    """`self.site` are the twins on which the steps are taken."""

    def __init__(self):
        super().__init__()
        self.stack, self.clock, self.pins = ExitStack(), FakeClock(), {}
        self.site, self.serials = None, count(1)
        self.seen = {Random(0).random()}  # Hypothesis often repeats a seed, above all this one
        self.folder = Path(self.stack.enter_context(TemporaryDirectory()))

    def teardown(self):
        self.stack.close()

    @property
    def now(self):
        return self.clock.time.replace(tzinfo=None)

    @rule(random=RANDOM)
    def move(self, random):
        """One rule for all, since Hypothesis would leave most of them out of each example."""
        if (mark := random.random()) not in self.seen:
            self.seen.add(mark)
            random.choice(self.moves() if self.site else [self.begin])(random)

    def moves(self):
        return [
            *[self.edit_someone, self.import_a_list, self.edit_before_the_nightly_list] * 2,
            *[self.change_the_rules] * 2,
            self.come_or_go,
            self.have_a_visitor,
        ]

    def take(self, random, *kinds, site=None):
        site = site or self.site
        step, given = steps.one_of(kinds, steps.Dice(random, site.world, self.serials))
        note(f"    {site.product.folder.name}: {step} {in_short(given)}")
        site.take(step, given)

    def anything(self, site):
        nightly = [steps.nightly_list(site.files)] * 4
        return *steps.EDITS, *steps.COMINGS_AND_GOINGS, *steps.RULES, *nightly

    def edit_someone(self, random):
        self.take(random, *steps.EDITS)

    def come_or_go(self, random):
        self.take(random, *steps.COMINGS_AND_GOINGS)

    def have_a_visitor(self, random):
        self.take(random, steps.issue_pass)
        for _ in range(2):
            self.take(random, steps.use_or_extend_pass)

    def import_a_list(self, random):
        self.take(random, steps.nightly_list(self.site.files))

    def edit_before_the_nightly_list(self, random):
        self.take(random, *steps.EDITS, steps.remove)
        self.take(random, steps.nightly_list(self.site.files))

    def change_the_rules(self, random):
        self.take(random, *steps.RULES)


def in_short(value):
    if isinstance(value, dict):
        return " ".join(f"{key}={in_short(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(in_short, value))}]"
    return "-" if value in (EVER, NEVER) else str(value)


def run(machine, *, examples, length, must_happen):
    """It goes on with further seeds until every kind of step has had an effect."""
    examples *= int(os.environ.get("PALMGATE_REFERENCE_TIMES", "1"))
    first = int(os.environ.get("PALMGATE_REFERENCE_SEED", "0")) * 100
    effects.clear()
    for number in range(first, first + 1 + SPARE_ROUNDS):
        limits = settings(
            max_examples=examples,
            stateful_step_count=length,
            deadline=None,
            database=None,
            phases=[Phase.generate, Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        run_state_machine_as_test(seed(number)(machine), settings=limits)
        if effects.keys() >= must_happen:
            break
        examples = 4  # of which the first two are empty
    print(*(f"{times:6} {kind}" for kind, times in sorted(effects.items())), sep="\n")
    assert not must_happen - effects.keys()
