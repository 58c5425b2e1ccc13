"""The shortest steps to each fault that the reference model has found in joins and merges."""

from contextlib import closing
from datetime import timedelta

import pytest

from hub.conftest import needs_nats  # noqa: F401 (a fixture)
from reference.network import Door, Hub
from reference.rules import NEVER
from reference.steps import DAYS, PAST

CARDS = {"hr": "1:101", "gym": "1:102"}


@pytest.fixture
def hub(tmp_path, clock):
    with closing(with_ada(Hub(tmp_path / "hub", clock, {}), "hr")) as hub:
        yield hub


@pytest.fixture
def side(tmp_path, clock):
    """Ada is on the hub's list "hr" and on this kiosk's list "gym", with a card from each."""
    with closing(with_ada(Door(tmp_path / "side", clock, {}), "gym")) as side:
        yield side


def with_ada(kiosk, source):
    kiosk.start()
    kiosk.set_group("Day", "mon-sun 06:00-21:00")
    import_ada(kiosk, source)
    kiosk.edit("1", no_hand=NEVER)
    return kiosk


def import_ada(kiosk, source, **cells):
    row = {"id": "1", "name": "Ada", "groups": ["Day"], "cards": [CARDS[source]], "last": DAYS[-1]}
    kiosk.take("import_list", {"source": source, "rows": [row | cells]})


def join_and_merge(hub, side):
    hub.join("side", True, side)
    hub.take("settle", {"who": "1@side", "how": "merge"})


def test_after_a_merge_one_list_does_not_undo_the_end_that_the_other_gave(hub, side):
    import_ada(hub, "hr", last=PAST)
    join_and_merge(hub, side)
    import_ada(hub, "gym")
    assert not any(map(side.admits, CARDS.values()))


def test_after_a_merge_a_list_does_not_undo_the_end_that_an_admin_gave(hub, side, clock):
    hub.edit("1", last=DAYS[0])
    join_and_merge(hub, side)
    import_ada(hub, "hr")
    import_ada(hub, "gym", groups=[])
    assert side.admits(CARDS["gym"])
    clock.advance(days=1)
    assert not side.admits(CARDS["gym"])


def test_a_merge_does_not_count_as_an_admin_taking_a_group_away(hub, side):
    import_ada(side, "gym", groups=[])
    join_and_merge(hub, side)
    import_ada(hub, "gym")
    import_ada(hub, "hr", groups=[])
    assert side.admits(CARDS["gym"])


def test_a_card_that_clashes_does_not_hold_up_the_losses_on_its_list(hub, side):
    import_ada(side, "gym", cards=[CARDS["hr"], CARDS["gym"]])
    hub.join("side", True, side)
    assert side.admits(CARDS["gym"])
    import_ada(hub, "gym", cards=[CARDS["hr"]])
    assert not side.admits(CARDS["gym"])


def test_a_group_that_a_doors_admin_took_away_stays_so_under_its_new_name(hub, side):
    side.edit("1", remove_groups=["Day"])
    hub.join("side", False, side)
    import_ada(hub, "gym", groups=["Day (side)"])
    assert not side.admits(CARDS["gym"])


@pytest.mark.parametrize("change", [{"last": DAYS[-1] + timedelta(1)}, {"groups": []}])
def test_one_lists_change_does_not_let_the_other_give_back_a_group(hub, side, change):
    side.edit("1", remove_groups=["Day"])
    join_and_merge(hub, side)
    import_ada(hub, "hr", **change)
    import_ada(hub, "gym")
    assert "gym" not in {each.giver for each in hub.shown().people["1"].memberships}
