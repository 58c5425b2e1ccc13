from dataclasses import replace
from datetime import date

import pytest

from palmgate.access.details import Details
from palmgate.csv_files import parse_table
from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate.service.people import groups, people, staff
from palmgate.service.people.importing import ImportOptions, import_people
from palmgate.service.people.member_list import REQUIRED_COLUMNS, read_members
from support import contents

CLEAN = 'id,name,group,card,valid_until\n0042,"Müller, Zoë",Staff,00123,2027-03-31\n43,José,,,\n'


def members(text, encoding="utf-8", order=None):
    table = parse_table(text.encode(encoding), "list.csv", REQUIRED_COLUMNS)
    return read_members(table, "list.csv", order)


def run(site, text, **options):
    return import_people(site, members(text), ImportOptions(**options), "test")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        "sep=;\r\nMembers, March;;;;\r\n\r\nValid Until;NAME;Card;Id;Group;\r\n"
        "31.03.2027;Müller, Zoë;00123;0042;Staff;\r\n;;;;;\r\n;José;;43\r\n",
        "ID\tName\tGroup\tCard\tvalid-until\tPhone\n"
        '="0042"\t Müller, Zoë \tStaff\t00123\t3/31/27\t1\n43\tJosé\n',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text, encoding):
    expected = [replace(member, line=0) for member in members(CLEAN).members]
    assert expected[0].details == Details(
        name="Müller, Zoë", group="Staff", card="00123", valid_until=date(2027, 3, 31)
    )
    assert [replace(member, line=0) for member in members(text, encoding).members] == expected


@pytest.mark.parametrize(
    "name", ["É", "Ångström", "Łukasz", "李雷", "Çelik", "Ñuño", "Søren", "Иван", "Ãe", "😀"]
)
def test_utf_8_is_never_taken_for_something_else(name):
    assert members(f"id,name\n1,{name}").members[0].details.name == name


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-13",
        "2027/2/13",
        "20270213",
        "2027-02-13 00:00:00",
        "13/02/2027",
        "2/13/27 0:00",
        "13.2.27",
        "13-Feb-27",
        "February 13, 2027",
        "Sat 13 Feb 2027",
    ],
)
def test_usual_date_spellings(text):
    assert members(f"id;name;valid_from\n1;A;{text}").members[0].details.valid_from == date(
        2027, 2, 13
    )


def test_another_date_or_an_option_settles_an_ambiguous_one():
    def first(text, order=None):
        return members(f"id,name,valid_from\n1,A,01/02/2027\n{text}", order=order).members[0]

    assert first("2,B,31/12/2027").details.valid_from == date(2027, 2, 1)
    assert first("2,B,12/31/2027").details.valid_from == date(2027, 1, 2)
    assert first("", "mdy").details.valid_from == date(2027, 1, 2)


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("2,B,,,01/02/2027,", "01/02/2027 is ambiguous, 1 February or 2 January"),
        ("2,B,,,31/01/2027,01/31/2028", "not in the order dmy"),
        ("2,B,,,2027-02-30,", "not a date"),
        ("2,B,,,March 2027,", "not a date"),
        ("2,B,,,2027-03-01,2027-02-01", "is after valid_until"),
        ("1,B", "ID 1 is also on line 2"),
        ("2,B,,55", "card 55 is also on line 2"),
        ("2,B,,66", "card 66 belongs to 7"),
        ("2,B,,1.23E+11", "rounded the card"),
        ("2,B,,95:24:00", "card for a time"),
        ("2,B,,3.975", "card for a time"),
        (",B", "ID cannot be empty"),
        ("Total: 1", "name is missing"),
        ("2,B,Stuff", "no group 'Stuff'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(site, state, row, named):
    groups.set_group(site, "Staff", ["mon 08:00-09:00"], "test")
    people.edit_person(site, "7", Details(card="66"), "test")
    before, text = contents(state), f"id,name,group,card,valid_from,valid_until\n1,A,,55\n{row}\n"
    with pytest.raises(PalmgateError, match=f"list.csv, line 3: .*{named}"):
        run(site, text)
    assert contents(state) == before


def test_zeros_that_a_spreadsheet_dropped_do_not_make_a_second_person(site):
    run(site, CLEAN)
    for text in ("id,name\n42,Zoë", "id,name,card\n0042,Zoë,123"):
        with pytest.raises(PalmgateError, match="without its zeros"):
            run(site, text)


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
        "1",
    )
    run(site, "id,name,card\n007,Alice,2\n7,Bob,1\n8,Carol,")
    assert [(p.card, p.suspended) for p in people.list_people(site)] == [
        ("2", False),
        ("1", False),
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
        (numbered(3), "shut out 99 of 102"),
        (numbered(100, "id,name,valid_until", ","), "clear the group or dates of 100 of 100"),
        (numbered(100, "id,name,valid_until", ",2020-01-01"), "shut out 102 of 102"),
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


def test_a_months_usual_leavers_need_no_confirmation(site):
    run(site, numbered(100))
    assert len(run(site, numbered(95), suspend_missing=True).suspended) == 7


def test_an_import_never_shuts_out_its_runner_or_the_last_admin_and_asks_about_others(site):
    for admin in ("007", "7"):
        staff.set_role(site, admin, "admin", "a password", "test")
    with pytest.raises(UnconfirmedError, match="the admin 007"):
        run(site, "id,name\n1,A\n", suspend_missing=True, run_by="7")
    done = run(site, "id,name\n1,A\n", suspend_missing=True, run_by="7", confirmed=True)
    assert (done.suspended, done.spared) == (["007"], ["7"])
    assert run(site, "id,name,valid_until\n7,Bob,2028-01-01\n").spared == ["7"]
    assert people.get_person(site, "7").valid_until is None
