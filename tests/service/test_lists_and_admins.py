"""A nightly list changes only what it gave, and brings back nothing that an admin took away."""

from datetime import date

import pytest

from palmgate.access.details import Details
from palmgate.service.people import groups, people, removal
from palmgate.service.people.importing import ImportOptions, import_file
from support import set_hours

HEADER = "id,name,group,card,valid_until\n"
ROW = "1,Ada,Day,1:1,2027-06-30\n"


def run(site, rows=ROW, header=HEADER, **options):
    options = ImportOptions(source="gym", **options)
    imported = import_file(site, (header + rows).encode(), "list.csv", options, "test")
    return imported.result or imported


def edit(site, **details):
    people.put_person(site, "1", Details(**details), "test")


def held(result):
    return [(each.id, each.field, each.needs) for each in result.held_back]


def rights(site, person_id="1"):
    person = people.get_person(site, person_id)
    return person.groups, person.cards, person.valid_until and str(person.valid_until)


@pytest.fixture(autouse=True)
def limited_groups(site):
    for name in ("Day", "Night"):
        set_hours(site, name, ["mon 08:00-09:00"])


@pytest.mark.parametrize(
    ("taken", "field"),
    [
        ({"card": None}, "card"),
        ({"card": "1:2"}, "card"),
        ({"groups": ["Night"]}, "groups"),
        ({"add_groups": ["Day"], "groups_until": date(2027, 2, 1)}, "groups"),
        ({"valid_until": date(2027, 2, 1)}, "valid_until"),
    ],
)
def test_what_an_admin_took_away_stays_away_until_an_admin_gives_it_back(site, taken, field):
    run(site)
    edit(site, **taken)
    expected = people.get_person(site, "1")
    for rows in (ROW, "1,Ada,,,2027-06-30\n", ROW):
        result = run(site, rows, confirmed=True)
    assert held(result) == [("1", field, "give_back")]
    assert getattr(people.get_person(site, "1"), field) == getattr(expected, field)
    assert held(run(site, give_back=True)) == held(run(site)) == []
    names, cards, until = rights(site)
    assert ("Day" in names, "1:1" in cards, until) == (True, True, "2027-06-30")


def test_a_list_cannot_get_round_an_admins_date_by_shortening_it_first(site):
    run(site)
    edit(site, valid_until=date(2027, 3, 1))
    ends = []
    for end in ("2027-02-01", "2028-01-01"):
        run(site, f"1,Ada,Day,1:1,{end}\n")
        ends.append(rights(site)[2])
    assert ends == ["2027-02-01", "2027-03-01"]


def test_someone_who_was_removed_is_not_added_again(site):
    run(site)
    removal.remove_person(site, "1", "test")
    result = run(site, ROW + "2,Bo,Day,,\n", confirmed=True)
    assert (result.added, held(result)) == (["2"], [("1", "person", "give_back")])
    assert run(site, give_back=True).added == ["1"]
    assert held(run(site)) == []


def test_what_an_admin_gave_stays_and_the_lists_own_changes_need_no_yes(site):
    run(site)
    edit(site, add_groups=["Night"], add_cards=["1:9"], valid_until=date(2027, 9, 30))
    run(site)
    assert rights(site) == (["Day", "Night"], ["1:1", "1:9"], "2027-09-30")
    assert held(run(site, "1,Ada,,1:2; 1:3,2028-06-30\n")) == []
    assert rights(site) == (["Night"], ["1:9", "1:2", "1:3"], "2028-06-30")


@pytest.mark.parametrize("dates", [{}, {"groups_until": None}])
def test_a_group_that_an_admin_has_also_given_outlasts_the_lists(site, dates):
    run(site)
    edit(site, add_groups=["Day"], **dates)
    run(site, "1,Ada,,1:1,2027-06-30\n")
    assert rights(site)[0] == ["Day"]


def test_an_admins_limit_on_a_group_holds_even_where_it_is_the_persons_own(site):
    edit(site, group="Day", valid_from=date(2027, 2, 1))
    edit(site, group="Day", groups_from=date(2027, 2, 1))
    assert held(run(site)) == [("1", "groups", "give_back")]


def test_a_blank_gives_nothing(site):
    run(site, "1,Ada,Day,1:1,2020-01-01\n2,Bo,Day,,\n")
    blanks = "1,Ada,Day,,\n2,Bo,Day,,\n3,Cy,,,\n"
    result = run(site, blanks)
    assert (held(result), result.without_group) == ([("1", "valid_until", "yes")], ["3"])
    assert rights(site) == (["Day"], [], "2020-01-01")
    assert held(run(site, blanks)) == [("1", "valid_until", "yes")]
    run(site, blanks, confirmed=True)
    assert [rights(site, each)[2] for each in "123"] == [None] * 3


def test_a_list_that_adopts_someone_does_not_renew_an_admins_date_unasked(site):
    edit(site, valid_until=date(2020, 1, 1))
    assert held(run(site)) == held(run(site)) == [("1", "valid_until", "yes")]
    assert rights(site) == (["Day"], ["1:1"], "2020-01-01")
    run(site, confirmed=True)
    assert rights(site)[2] == "2027-06-30"


def test_without_a_group_column_it_asks_which_group_and_remembers(site):
    asked = run(site, "1,Ada\n", "id,name\n").question
    assert (asked.parameter, [each.value for each in asked.choices]) == (
        "group",
        ["Day", "Everyone", "Night"],
    )
    run(site, "1,Ada\n", "id,name\n", group="night")
    run(site, "1,Ada\n2,Bo\n", "id,name\n")
    assert rights(site, "2")[0] == ["Night"]


def test_a_column_that_names_a_limited_group_is_not_merely_ignored(site):
    groups.set_default_group(site, "Night", "test")
    assert run(site, "1,Ada\n", "id,name\n").added == ["1"]
    assert run(site, "2,Bo,Day\n", "id,name,Shift\n").question.parameter == "group"


def test_a_directorys_groups_are_read_by_their_names(site):
    run(site, '1,Ada,"CN=Day,OU=Groups,DC=example,DC=com;CN=Night,CN=Users,DC=example,DC=com",,\n')
    assert rights(site)[0] == ["Day", "Night"]


@pytest.mark.parametrize(
    ("more", "cell", "person_id"), [("", "", "ada"), (",Employee ID", ",9", "9")]
)
def test_a_directorys_export_needs_only_its_group_column_named(site, more, cell, person_id):
    header = f"SamAccountName,GivenName,Surname,Enabled,MemberOf,AccountExpirationDate{more}\n"
    run(
        site,
        f'ada,Ada,Example,False,"CN=Day,DC=com",2027-06-30{cell}\n',
        header,
        mapping=["group=MemberOf"],
    )
    assert rights(site, person_id) == (["Day"], [], "2027-06-30")
    assert people.get_person(site, person_id).suspended


def test_a_new_id_does_not_shake_off_a_suspension_or_the_list(site):
    run(site)
    edit(site, suspended=True)
    people.rename_person(site, "1", "one", "test")
    result = run(site, "1,Ada,Night,1:1,2027-06-30\n", suspend_missing=True)
    assert (result.added, rights(site, "one")[0]) == ([], ["Night"])
    assert people.get_person(site, "one").suspended_by == ["admin"]
    assert run(site, "1,Someone Else,Day,,\n").added == ["1"]
