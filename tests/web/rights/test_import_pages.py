"""An import widens only what the admin has seen and agreed to, in Chromium."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from web.screens import as_admin

HEADER = "id,name,group,card,valid_until\n"
FIRST = [
    f"m{n},{name},Members,92:{n},2090-01-01"
    for n, name in enumerate(["Ada", "Bo", "Cy", "Di", "Ed"])
]
# A blank would clear Ada's end, Bo's card was withdrawn, and Fay has no group.
NEXT = ["m0,Ada,Members,92:0,", *FIRST[1:], "m5,Fay,,,2090-01-01"]


@pytest.fixture(autouse=True)
def listed(daemon, api):
    as_admin(daemon, "POST", "import", content=HEADER + "\n".join(FIRST))
    api("PATCH", "person", {"card": None}, id="m1")


def upload(desk, folder, rows):
    (file := folder / "list.csv").write_text(HEADER + "\n".join(rows))
    desk.visit("People")
    desk.tap("Import a list")
    with desk.page.expect_file_chooser() as chooser:
        desk.tap("Upload a list")
    chooser.value.set_files(file)


def consents(screen):
    """What the one import that was no dry run agreed to."""
    screen.sees("The list was imported")
    (request,) = screen.sent()
    query = parse_qs(urlsplit(request.url).query)
    return {name for name in ("confirm", "give_back") if query.get(name) == ["true"]}


def end_and_card(api):
    return api("GET", "person", id="m0")["valid_until"], api("GET", "person", id="m1")["card"]


def test_the_import_button_alone_holds_back_and_says_so(screen, state, api):
    (stick := state.with_name("state-stick")).mkdir()
    (stick / "list.csv").write_text(HEADER + "\n".join(NEXT))
    screen.sign_in()
    screen.tap("Backup and import", "Import a list", "Import from the USB stick", "list.csv")
    for name in ("import-held", "import-result"):
        screen.sees("Ada (m0)A blank cell would clear")
        screen.sees("Bo (m1)An admin has withdrawn the card")
        screen.inspect(name, "no door lets them in: Fay (m5)")
        if name == "import-held":
            screen.tap("Give these back", "Cancel", "Apply these too", "Apply these too")
            screen.look("import-agreed", "will apply these too")
            screen.tap("Hold them back")
            expect(screen.top).not_to_contain_text("will apply these too")
            screen.tap("Import")
            assert consents(screen) == set()
    assert end_and_card(api) == ("2090-01-01", None)


@pytest.mark.parametrize(
    ("choice", "consent", "outcome"),
    [
        ("Apply these too", "confirm", (None, None)),
        ("Give these back", "give_back", ("2090-01-01", "92:1")),
    ],
)
def test_a_yes_and_giving_back_are_separate_choices(desk, api, tmp_path, choice, consent, outcome):
    upload(desk, tmp_path, NEXT)
    desk.tap(choice, choice)
    desk.inspect(f"import-{consent}", "The import will apply these too")
    desk.tap("Import")
    assert consents(desk) == {consent}
    assert end_and_card(api) == outcome


def test_a_consent_lapses_when_it_would_cover_more(desk, api, tmp_path):
    upload(desk, tmp_path, NEXT)
    desk.tap("Give these back", "Give these back")
    desk.sees("The import will apply these too")
    api("DELETE", "person", id="m2")
    desk.tap("Import")
    desk.sees("Someone else has changed this meanwhile")
    desk.tap("OK")
    desk.sees("Cy (m2)An admin has removed them")
    desk.tap("Import")
    assert consents(desk) == set()
    assert api("GET", "people", q="m2")["total"] == 0


def test_a_sweeping_import_shows_what_its_yes_widens_too(desk, api, tmp_path):
    upload(desk, tmp_path, [*NEXT[:2], *(row.replace("2090", "2020") for row in FIRST[2:])])
    desk.tap("Import")
    desk.inspect("sweeping", "also widens the access of these people:Ada (m0)")
    desk.tap("Cancel")
    assert desk.sent() == []
    desk.tap("Import", "Import anyway")
    assert consents(desk) == {"confirm"}
    assert end_and_card(api) == (None, None)
