import io
from contextlib import closing
from datetime import date, datetime

import pytest

from palmgate.access.details import Details
from palmgate.csv_files import write_rows
from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate.service.lists.exporting import COLUMNS, member_rows
from palmgate.service.people import people, staff
from palmgate.service.people.importing import ImportOptions, import_file, list_sources
from support import contents, open_site, set_hours, sql, store_card

CLEAN = 'id,name,group,card,valid_until\n0042,"Müller, Zoë",Staff,90:123,2027-03-31\n43,José,,,\n'


def run(site, text, **options):
    data = text.encode() if isinstance(text, str) else text
    imported = import_file(site, data, "list.csv", ImportOptions(**options), "test")
    if imported.refusal:
        raise PalmgateError(imported.refusal.error)
    return imported.result


def suspended(site):
    return [person.id for person in people.list_people(site) if person.suspended]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("2,B,,,01/02/2027,", "01/02/2027 is ambiguous, 2027-02-01 .dmy. / 2027-01-02"),
        ("2,B,,,31/01/2027,01/31/2028", "not in the order dmy"),
        ("2,B,,,2027-02-30,", "not a date"),
        ("2,B,,,March 2027,", "not a date"),
        ("2,B,,,2027-03-01,2027-02-01", "is after valid_until"),
        ("1,B", "ID 1 is also on line 2"),
        ("2,B,,55", "card 0:55 is also on line 2"),
        ("2,B,,66", "card 0:66 belongs to 7"),
        ("2,B,,1.23E+11", "rounded the card"),
        ("2,B,,95:24:00", "card for a time"),
        ("2,B,,3.975", "card for a time"),
        ('2,B,,"3,975"', "card for a time"),
        ("2,B,,hello world", "no reader sends"),
        ("2,JÃ¼rgen", "garbled"),
        ("2,J\ufffdrgen", "garbled"),
        ("2,?ukasz", "garbled"),
        ("2,Ana Peri?", "garbled"),
        ("2,???? ??????", "garbled"),
        ("2,B,#REF!", "a formula failed"),
        ("2,B,Staff;Stuff", "no group 'Stuff'"),
        (",B", "ID cannot be empty"),
        ("Total: 1", "name is missing"),
        ("2,B,Stuff", "no group 'Stuff'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(site, state, row, named):
    set_hours(site, "Staff", ["mon 08:00-09:00"])
    people.edit_person(site, "7", Details(card="66"), "test")
    before, text = contents(state), f"id,name,group,card,valid_from,valid_until\n1,A,,55\n{row}\n"
    with pytest.raises(PalmgateError, match=f"list.csv, line 3: .*{named}"):
        run(site, text)
    assert contents(state) == before


def test_an_id_that_a_spreadsheet_took_for_a_number_does_not_make_a_second_person(site):
    run(site, CLEAN)
    with pytest.raises(PalmgateError, match="without its zeros"):
        run(site, "id,name\n42,Zoë")
    with pytest.raises(PalmgateError, match="like 43 with decimals"):
        run(site, "id,name\n43.0,José")
    assert run(site, "id,name\n42,Another", source="staff").added == ["42"]


def test_the_monthly_list_updates_suspends_and_brings_back(site, state):
    people.set_pin(site, "007", "1234", False, "test")
    run(site, "id,name,card\n007,Alice,1\n7,Bob,2\n8,Carol,")
    people.edit_person(site, "8", Details(suspended=True), "test")
    before, april = contents(state), "id,name\n007,Alice Smith"
    preview = run(site, april, dry_run=True, suspend_missing=True)
    assert contents(state) == before
    assert preview == run(site, april, suspend_missing=True)
    assert (preview.updated, preview.suspended) == ({"007": ["name set"]}, ["7"])
    alice = people.get_person(site, "007")
    assert (alice.name, alice.hands, alice.has_pin, alice.card) == (
        "Alice Smith",
        ["right"],
        True,
        "0:1",
    )
    run(site, "id,name,card\n007,Alice,2\n7,Bob,1\n8,Carol,")
    assert [(p.card, p.suspended) for p in people.list_people(site)] == [
        ("0:2", False),
        ("0:1", False),
        (None, True),
    ]


WHOLE = (
    "id,name,group,valid_until\n1,Ada,Day,2026-06-30\n2,Bo,Day,2026-06-30\n3,Cy,Day,2027-06-30\n"
)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (WHOLE.replace("Bo", '"Bo'), 3),
        (WHOLE.replace("Cy", '"Cy'), 4),
        (WHOLE.replace("Bo", '"Bo').replace("Cy", '"Cy'), 3),
        (WHOLE.replace("Bo", '"Bo').replace("Cy", 'Cy"'), 3),
        (WHOLE.replace("Bo,Day,2026-06-30", "Bo"), 3),
        *((WHOLE[:-cut], 4) for cut in range(2, len("Cy,Day,2027-06-30\n") + 1)),
    ],
)
def test_a_stray_quote_or_a_cut_names_its_line_and_changes_nothing(site, state, text, line):
    run(site, WHOLE)
    before = contents(state)
    with pytest.raises(PalmgateError, match=f"list.csv, line {line}: "):
        run(site, text)
    assert contents(state) == before


def test_cells_that_span_lines_and_a_missing_last_line_break_are_no_fault(site):
    run(site, WHOLE)
    assert run(site, WHOLE.strip()).unchanged == 3
    text = 'id,name,address\n1,Ada,"1 Main St,\nTown"\n3,"Cy" ,\n2,Bo,"a ""b""\n\nc"'
    assert run(site, text).unchanged == 3


def numbered(count, header="id,name", cells=""):
    return header + "".join(f"\n{100 + n},Member{cells}" for n in range(count)) + "\n"


@pytest.mark.parametrize(
    ("text", "effect"),
    [
        (numbered(3), "shut out 97 of 100"),
        (numbered(100, "id,name,group", ","), "leave 100 of 100 people in no group"),
        (numbered(100, "id,name,valid_until", ",2020-01-01"), "shut out 100 of 100"),
    ],
)
def test_a_sweeping_import_waits_for_confirmation(site, state, text, effect):
    run(site, numbered(100, "id,name,valid_until", ",2030-01-01"))
    before = contents(state)
    assert effect in run(site, text, suspend_missing=True, dry_run=True).sweeping
    with pytest.raises(UnconfirmedError, match=effect):
        run(site, text, suspend_missing=True)
    assert contents(state) == before
    run(site, text, suspend_missing=True, confirmed=True)
    assert contents(state) != before


def test_a_list_that_the_first_release_read_as_western_is_not_asked_about(state):
    sql(state, "UPDATE people SET source = 'list'")
    with closing(open_site(state)) as site:
        for person_id in "12":
            added = run(site, f"id,name\n{person_id},José Muñoz\n".encode("cp1252")).added_names
            assert added == ["José Muñoz"]


def test_a_months_usual_leavers_need_no_confirmation(site):
    run(site, numbered(100))
    assert len(run(site, numbered(95), suspend_missing=True).suspended) == 5


def test_an_import_never_shuts_out_its_runner_or_the_last_admin_and_asks_about_others(site):
    run(site, "id,name\n007,Alice\n7,Bob\n")
    for admin in ("007", "7"):
        staff.set_role(site, admin, "admin", "a password", "test")
    with pytest.raises(UnconfirmedError, match="the admin 007"):
        run(site, "id,name\n1,A\n", suspend_missing=True, run_by="7")
    done = run(site, "id,name\n1,A\n", suspend_missing=True, run_by="7", confirmed=True)
    assert (done.suspended, done.spared) == (["007"], ["7"])
    assert run(site, "id,name,valid_until\n7,Bob,2028-01-01\n").spared == ["7"]
    assert people.get_person(site, "7").valid_until is None
    assert run(site, "id,name,status\n7,Bob,Cancelled\n").spared == ["7"]
    assert suspended(site) == ["007"]


@pytest.mark.parametrize(
    ("column", "whole", "cut"),
    [
        ("card", "0005898564", "00058985"),
        ("valid_from", "30.06.2028", "30.06.20"),
        ("valid_until", "2027-01-05 18:00", "2027-01-05"),
        ("group", "Night|Day", "Night|D"),
        ("blocked", "yes", ""),
        ("surname", "Example", "Exam"),
    ],
)
def test_a_file_that_ends_within_a_cell_changes_nothing(site, column, whole, cut):
    start = f"id,name,{column}\n1,Ada,"
    run(site, start + whole)
    assert run(site, start + whole).unchanged == 1
    with pytest.raises(PalmgateError, match="cut short"):
        run(site, start + cut, dates="dmy")


def test_letters_that_an_export_could_not_write_do_not_replace_a_name(site):
    run(site, "id,name\n1,Jiří\n")
    with pytest.raises(PalmgateError, match="garbled"):
        run(site, "id,name\n1,Ji?í\n")


def test_cards_as_printed_and_several_groups(site):
    set_hours(site, "Smith, Jones", [])
    run(
        site,
        "id;name;card;groups;site code\n1;A;0005898564;Day, Night;\n"
        "2;B;090,00325;smith, jones;\n3;C;326;Smith, Jones, day;90\n",
    )
    assert [(p.card, p.groups) for p in map(people.get_person, [site] * 3, "123")] == [
        ("90:324", ["Day", "Night"]),
        ("90:325", ["Smith, Jones"]),
        ("90:326", ["Day", "Smith, Jones"]),
    ]


def test_a_status_suspends_until_a_list_says_otherwise(site):
    run(site, "id,name,status\n1,A,Cancelled\n2,B,Active\n")
    assert suspended(site) == ["1"]
    run(site, "id,name\n1,A\n2,B\n")
    assert suspended(site) == ["1"]
    people.edit_person(site, "2", Details(suspended=True), "test")
    run(site, "id,name,status\n1,A,Active\n2,B,Active\n")
    assert suspended(site) == ["2"]


def test_a_source_manages_only_its_own_people(site):
    run(site, "id,name\n1,Ada\n2,Bo\n", source="HR")
    text = "id,name\n1,Not Ada\n3,Cy\n7,Bob\n"
    done = run(site, text, source="members", suspend_missing=True)
    assert (done.added, done.adopted, suspended(site)) == (["3"], ["7"], [])
    assert [(each.name, each.source) for each in done.left_alone] == [("Ada", "hr")]
    assert people.get_person(site, "1").name == "Ada"
    assert run(site, text, source="members", take_over=True).adopted == ["1"]
    run(site, "id,name\n1,Ada\n3,Cy\n", source="members", suspend_missing=True)
    assert suspended(site) == ["7"]
    assert [(each.name, each.people) for each in list_sources(site)] == [("hr", 1), ("members", 3)]


def test_no_list_changes_a_visitor_and_a_lesser_token_changes_no_staff(site):
    run(site, "id,name\n007,Alice\n7,Bob\n")
    people.add_person(site, "v", Details(valid_until=date(2027, 1, 5)), "test")
    with site.state.records() as records:
        records.find_person("v").visitor_since = site.clock.now().wall
    for each in ("007", "7"):
        staff.set_role(site, each, "enroller", "a password", "test")
    before = people.list_people(site)
    text = "id,name,card,valid_until\n7,Bob,5,\nv,V,,\n"
    done = run(site, text, suspend_missing=True, take_over=True, may_change_staff=False)
    assert [each.reason for each in done.left_alone] == ["staff", "visitor"]
    assert people.list_people(site) == before


def test_answers_are_remembered_for_their_source_but_not_by_a_dry_run(site):
    data = "Ref;Who;Paid to;State\n1;Přemysl Dvořák;01/02/2028;Due\n".encode("cp1250")
    answers = {
        "mapping": ["id=Ref", "name=Who", "valid_until=Paid to", "status=State"],
        "statuses": ["due=active"],
        "dates": "mdy",
        "encoding": "windows-1250",
    }
    run(site, data, source="gym", dry_run=True, **answers)
    with pytest.raises(PalmgateError, match="cp1250 reads Přemysl Dvořák"):
        run(site, data, source="gym")
    run(site, data, source="gym", **answers)
    run(site, data.replace(b"\n1;", b"\n2;"), source="gym")
    second = people.get_person(site, "2")
    assert (second.name, second.valid_until) == ("Přemysl Dvořák", date(2028, 1, 2))
    with pytest.raises(PalmgateError, match="--encoding"):
        run(site, data, source="another")
    run(site, data, source="gym", dates="dmy")
    assert people.get_person(site, "1").valid_until == date(2028, 2, 1)


def test_the_preview_has_names_and_values_and_what_widens_access_first(site):
    header = "id,name,group,valid_until\n"
    run(site, header + "".join(f"{n},{n * 3},Day,2027-06-30\n" for n in "abcd"))
    rows = "a,aaa,Day,2027-03-31\ne,eee,Day,\nb,Bea,Day,2027-06-30 18:00\nc,ccc,Eve,2027-05-31\n"
    changes = run(site, header + rows, suspend_missing=True, dry_run=True).changes
    assert [(each.kind, each.name, each.widens) for each in changes] == [
        ("update", "ccc", True),
        ("add", "eee", True),
        ("update", "aaa", False),
        ("update", "Bea", False),
        ("suspend", "ddd", False),
    ]
    assert [(each.field, each.old, each.new, each.widens) for each in changes[0].fields] == [
        ("groups", ["Day"], ["Eve"], True),
        ("valid_until", "2027-06-30", "2027-05-31", False),
    ]


def test_an_export_imports_back_unchanged_whoever_manages_its_people(site):
    for group in ("A", "B", "A; B"):
        set_hours(site, group, [])
    run(site, "id,name,status\n1,Ada,Cancelled\n2,Bo,Active\n3,Cy,Active\n", source="gym")
    run(site, "id,name\n1,Ada\n2,Bo\n", source="gym", suspend_missing=True)
    at = datetime.fromisoformat
    for person, details in {
        "1": Details(groups=["A", "B"], valid_until=at("2027-02-01 00:00")),
        "2": Details(groups=["A; B", "B"], valid_until=at("2027-02-01 23:59")),
        "7": Details(valid_from=at("2027-02-01 00:00"), valid_until=date.max, suspended=True),
    }.items():
        people.edit_person(site, person, details, "test")
    store_card(site, "007", "from the first release")
    before = people.list_people(site)
    write_rows(export := io.StringIO(), COLUMNS, member_rows(before))
    done = run(site, export.getvalue(), suspend_missing=True)
    assert (done.unchanged, done.changes, people.list_people(site)) == (5, [], before)
    run(site, export.getvalue().replace("Ada", "Ada Example"))
    assert (people.get_person(site, "1").name, people.get_person(site, "1").source) == (
        "Ada Example",
        "gym",
    )


def test_one_list_swaps_cards_renames_and_moves_a_date_each_for_someone_else(site, state):
    header = "id,name,card,valid_until\n"
    run(site, header + "a,Ann,1:1,\nb,Ben,1:2,\nc,Cem,1:3,\nd,Dan,1:4,2098-01-01\n")
    run(site, header + "a,Ann,1:2,\nb,Ben,1:1,\nc,Çelik,1:3,\nd,Dan,1:4,2099-01-01\n")
    query = (
        "SELECT name, search_key, card, valid_until FROM people JOIN cards ON person_uuid = uuid"
    )
    assert sql(state, f"{query} ORDER BY id") == [
        ("Ann", "ann a", "1:2", None),
        ("Ben", "ben b", "1:1", None),
        ("Çelik", "celik c", "1:3", None),
        ("Dan", "dan d", "1:4", "2099-01-01"),
    ]
