from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from palmgate.access.clock import ClockMemory, ClockReading, Moment, judge_clock
from palmgate.access.lockout import MAX_SUBJECTS, Limit, Lockouts
from palmgate.access.policy import Circumstances, Grants, refusals
from palmgate.access.rights import Membership, Rights
from palmgate.access.schedule import ScheduleError, Window

BERLIN = ZoneInfo("Europe/Berlin")


def judged(utc, holidays=(), with_hand=True, **rights):
    at = datetime.fromisoformat(f"{utc}Z")
    groups = {"Theirs": Grants({"*": rights.pop("hours", ())})}
    now = Circumstances(Moment(at, True, at, at), BERLIN, groups, holidays)
    suspensions = ("admin",) * rights.pop("suspended", False)
    person = Rights(**rights, suspensions=suspensions, memberships=(Membership("Theirs", "test"),))
    return next(iter(refusals(person, now, with_hand=with_hand)), None)


@pytest.mark.parametrize(
    ("hours", "utc", "allowed"),
    [
        ("mon-fri 08:00-18:00", "2027-03-26T06:59", False),  # Friday, in winter time
        ("mon-fri 08:00-18:00", "2027-03-26T07:00", True),
        ("mon-fri 08:00-18:00", "2027-03-26T17:00", False),
        ("mon-fri 08:00-18:00", "2027-03-27T12:00", False),
        ("mon-fri 08:00-18:00", "2027-03-29T06:00", True),  # Monday, in summer time
        ("mon-fri 08:00-18:00", "2027-03-29T16:00", False),
        ("sat 22:00-06:00", "2027-03-27T03:00", False),
        ("sat 22:00-06:00", "2027-03-28T03:59", True),  # the night that is an hour short
        ("sat 22:00-06:00", "2027-03-28T04:00", False),
        ("sun 02:00-03:00", "2027-10-31T00:30", True),  # the hour that happens twice
        ("sun 02:00-03:00", "2027-10-31T01:30", True),
        ("Fri-Mon, wed 0:00-24:00", "2027-03-28T21:59", True),
        ("Fri-Mon, wed 0:00-24:00", "2027-03-30T12:00", False),
    ],
)
def test_hours_follow_the_sites_wall_clock(hours, utc, allowed):
    assert judged(utc, hours=[hours]) == (None if allowed else "outside_hours")


def test_on_a_holiday_only_holiday_hours_begin():
    monday = {date(2027, 1, 4)}
    assert judged("2027-01-04T12:00", monday, hours=["mon 08:00-18:00"]) == "outside_hours"
    assert judged("2027-01-04T12:00", monday, hours=["hol 08:00-18:00"]) is None
    assert judged("2027-01-04T02:00", monday, hours=["sun 22:00-06:00"]) is None
    assert judged("2027-01-04T12:00", monday) is None


@pytest.mark.parametrize(
    "text", ["", "mon", "monday 8:00-9:00", "mon 08:00-08:00", "mon 8:00-25:00", "mon- 8:00-9:00"]
)
def test_odd_hours_are_refused(text):
    with pytest.raises(ScheduleError):
        Window.parse(text)


def test_dates_include_both_ends_in_the_sites_zone():
    day = date(2027, 1, 5)
    instants = ["2027-01-04T22:59", "2027-01-04T23:00", "2027-01-05T22:59", "2027-01-05T23:00"]
    assert [judged(at, valid_from=day, valid_until=day) for at in instants] == [
        "not_yet_valid",
        None,
        None,
        "expired",
    ]
    assert [judged(at, with_hand=False, no_hand_until=day) for at in instants[2:]] == [
        None,
        "hand_required",
    ]


@pytest.mark.parametrize(
    ("boot", "wall_hours", "uptime_hours", "vouched", "trusted"),
    [
        ("same", 5, 5, False, True),  # the network has gone since
        ("same", -3, 1, True, False),
        ("same", 30, 1, True, False),
        ("next", 48, 0, True, True),
        ("next", 48, 0, False, False),
        ("next", -1, 0, True, False),
        ("next", 24 * 3650, 0, True, False),
    ],
)
def test_which_clocks_are_trusted(boot, wall_hours, uptime_hours, vouched, trusted):
    last = ClockReading(datetime(2027, 1, 4, tzinfo=UTC), "same", 0, vouched=True)
    wall = last.wall + timedelta(hours=wall_hours)
    now = ClockReading(wall, boot, 3600 * uptime_hours, vouched)
    moment, _ = judge_clock(ClockMemory.starting_at(last), now)
    steady = last.wall + timedelta(hours=uptime_hours)
    assert moment == Moment(wall, trusted, wall if trusted else steady, steady)


def test_only_recent_failures_add_up_to_a_pause():
    lockouts, limit = Lockouts({}, 0), Limit(failures=3, within_s=10, pause_s=30)
    assert [lockouts.fail("a", limit, at) for at in (0, 6, 12, 13)] == [False, False, False, True]
    assert [lockouts.seconds_left("a", at) for at in (42, 43)] == [1, 0]


def test_a_flood_of_made_up_subjects_is_bounded_and_frees_nobody():
    lockouts = Lockouts({"real": ([], 300)}, 0)
    for number in range(MAX_SUBJECTS + 50):
        lockouts.fail(str(number), Limit(5, 900, 300), 1)
    assert len(lockouts.saved(2)) == MAX_SUBJECTS
    assert lockouts.seconds_left("real", 2)


def test_a_refusal_gives_every_reason_and_none_that_another_membership_mends():
    at = datetime(2027, 1, 4, 12, tzinfo=UTC)
    groups = {"Night": Grants({"*": ["mon 22:00-06:00"]}), "Any": Grants({"*": []})}
    now = Circumstances(Moment(at, True, at, at), BERLIN, groups, lockdown=True)
    over = Membership("Any", "test", valid_until=date(2020, 1, 1))
    person = Rights(suspensions=("admin",), uses=1, used=1, memberships=(over,))
    assert refusals(person, now, with_hand=False) == [
        "lockdown",
        "suspended",
        "expired",
        "used_up",
        "hand_required",
    ]
    for memberships, reasons in (
        ((), ["not_this_door"]),
        ((Membership("Gone", "test"),), ["not_this_door"]),
        ((over, Membership("Night", "test")), ["outside_hours"]),
        ((over, Membership("Night", "test"), Membership("Any", "test")), []),
    ):
        assert refusals(Rights(memberships=memberships), now, with_hand=True) == [
            "lockdown",
            *reasons,
        ]
