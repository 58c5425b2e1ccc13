"""Nothing is granted by absence, as an admin meets that at the command line."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from palmgate.service.kiosk.entrance import Entrance
from support import error_line, lines, open_site, palmgate, simulated_door

NEXT_WEEK = datetime.now(UTC).date() + timedelta(7)


@pytest.fixture
def run(tmp_path):
    return lambda *arguments: palmgate("--state", tmp_path / "site", *arguments)


@pytest.fixture
def admits(tmp_path):
    def ask(*cards):
        with closing(open_site(tmp_path / "site", door=simulated_door())) as site:
            return [card for card in cards if Entrance(site).present_card(card).outcome == "accept"]

    return ask


def add(run, number, *more):
    return run("people", "add", number, "--card", f"1:{number}", "--no-hand", "always", *more)


def listed(run, key):
    return [each[key] for each in lines(run("people", "list", "--json"))]


def test_the_default_group_is_an_ordinary_one_and_the_answers_name_it(run, admits):
    assert "in the default group, Everyone" in add(run, "1").stdout
    run("groups", "set", "Lapsed", "--no-doors")
    assert "also in the default group" in run("people", "edit", "1", "--add-group", "Lapsed").stdout
    assert (
        run("groups", "default", "lapsed").stdout == run("groups", "default").stdout == "Lapsed\n"
    )
    add(run, "2")
    run("groups", "default", "")
    assert "no group, so no door opens" in add(run, "3").stdout
    assert listed(run, "groups") == [["Everyone", "Lapsed"], ["Lapsed"], []]
    assert admits("1:1", "1:2", "1:3") == ["1:1"]
    run("groups", "set", "Everyone", "--no-doors")
    assert admits("1:1") == []


@pytest.mark.parametrize("limit", ["mon 08:00-09:00", "--no-doors"])
@pytest.mark.parametrize("meant", ["--yes", "--any-time"])
def test_leaving_out_the_hours_lifts_none(run, limit, meant):
    run("groups", "set", "Day", limit)
    before = run("groups", "list").stdout
    assert "Day would open every door at any time" in error_line(run("groups", "set", "Day"))
    assert run("groups", "list").stdout == before
    assert run("groups", "set", "Day", meant).stdout == "Day may come: at any time.\n"
    assert run("groups", "set", "Day").returncode == 0


@pytest.mark.parametrize(
    ("hours", "asked"), [("hol 08:00-09:00", "add"), ("mon-sun 08:00-09:00", "remove")]
)
def test_a_holiday_that_widens_access_needs_a_yes(run, hours, asked):
    run("groups", "set", "Cleaners", hours)
    add(run, "1", "--group", "Cleaners")
    for command in ("add", "remove"):
        result = run("holidays", command, str(NEXT_WEEK))
        if command == asked:
            assert f"Cleaners would gain hours on {NEXT_WEEK}: confirm" in error_line(result)
            result = run("holidays", command, str(NEXT_WEEK), "--yes")
        assert result.returncode == 0


def test_a_person_has_several_cards_and_none_goes_silently(run, admits):
    add(run, "1", "--card", "1:2")
    run("people", "edit", "1", "--add-card", "1:3", "--remove-card", "1:1")
    assert (listed(run, "card"), listed(run, "cards")) == (["1:2"], [["1:2", "1:3"]])
    assert admits("1:1", "1:2", "1:3") == ["1:2", "1:3"]
    assert "has no card 1:9" in error_line(run("people", "edit", "1", "--remove-card", "1:9"))
    assert "belongs to 1" in error_line(add(run, "3"))
    assert "The card 1:2 no longer opens" in run("people", "edit", "1", "--card", "1:3").stdout


def test_an_option_for_one_value_is_not_taken_twice(run):
    add(run, "1")
    twice = run("people", "edit", "1", "--valid-until", "2020-01-01", "--valid-until", "")
    assert "--valid-until only once" in error_line(twice)
    assert "only once" in error_line(run("people", "edit", "1", "--suspend", "--resume"))


def test_a_whole_group_moves_in_one_step_with_its_dates(run, admits):
    for group in ("Old", "New"):
        run("groups", "set", group)
    add(run, "1", "--group", "Old")
    add(run, "2", "--group", "Old", "--group-until", "2020-01-01")
    assert run("groups", "move", "old", "New").stdout.endswith(": 2.\n")
    assert listed(run, "groups") == [["New"], ["New"]]
    assert admits("1:1", "1:2") == ["1:1"]


def test_a_pass_always_ends_and_can_be_used_up(run, admits):
    assert "within 90 days" in error_line(run("people", "pass", "V", "--until", "9999-01-01"))
    assert "no door 'lab'" in error_line(
        run("people", "pass", "V", "--until", str(NEXT_WEEK), "--door", "lab")
    )
    run("people", "pass", "V", "--until", str(NEXT_WEEK), "--card", "1:1", "--uses", "2")
    (visitor,) = listed(run, "id")
    for end in ("", "2999-01-01"):
        assert "needs an end" in error_line(run("people", "edit", visitor, "--valid-until", end))
    assert admits("1:1") + admits("1:1", "1:1") + admits("1:1") == ["1:1", "1:1"]
    assert lines(run("log", "--json"))[-1]["reason"] == "used_up"
