"""The shortest steps to each fault that the reference model has found."""

from contextlib import closing

import pytest

from reference.product import Kiosk
from reference.rules import EVER, NEVER
from reference.steps import DAYS, PAST

CARD = "1:101"


@pytest.fixture
def kiosk(tmp_path, clock):
    """Ada is on the list "hr", and needs no hand."""
    with closing(Kiosk(tmp_path / "kiosk", clock, {})) as kiosk:
        kiosk.start()
        import_ada(kiosk)
        kiosk.edit("1", no_hand=NEVER)
        assert kiosk.admits(CARD)
        yield kiosk


def import_ada(kiosk, yes=False, give_back=False, **cells):
    row = {"id": "1", "name": "Ada", "groups": ["Everyone"], "cards": [CARD]}
    row |= {"first": EVER, "last": DAYS[-1]} | cells
    kiosk.import_list([row], source="hr", yes=yes, give_back=give_back)


def test_giving_back_is_no_yes_to_a_blank_that_clears_the_lists_date(kiosk):
    kiosk.edit("1", last=PAST)
    import_ada(kiosk, last=NEVER, give_back=True)
    assert not kiosk.admits(CARD)
    import_ada(kiosk, last=NEVER, give_back=True, yes=True)
    assert kiosk.admits(CARD)


def test_a_blank_does_not_renew_an_expired_member_up_to_an_admins_date(kiosk):
    kiosk.edit("1", last=DAYS[1])
    import_ada(kiosk, last=PAST)
    import_ada(kiosk, last=NEVER)
    assert not kiosk.admits(CARD)


def test_a_list_does_not_lift_the_end_with_which_an_admin_gave_a_group_back(kiosk, clock):
    kiosk.edit("1", remove_groups=["Everyone"])
    kiosk.edit("1", add_groups=["Everyone"], span=(EVER, DAYS[0]))
    import_ada(kiosk)
    assert kiosk.admits(CARD)
    clock.advance(days=1)
    assert not kiosk.admits(CARD)


def test_an_admins_end_before_a_rows_start_does_not_hold_up_the_lists_losses(kiosk):
    kiosk.edit("1", last=PAST)
    import_ada(kiosk, first=DAYS[0], cards=[])
    assert kiosk.shown().people["1"].cards == {}
