from contextlib import closing

import pytest

from palmgate.service.site.log import check_log
from palmgate.store.audit import Event
from support import open_site, sql


@pytest.mark.parametrize(
    ("statement", "problems"),
    [
        ("SELECT 1", []),
        ("UPDATE log SET person = '7' WHERE seq = 1", ["entry 1 was changed"]),
        ("UPDATE log SET score = 9 WHERE seq = 3", ["entry 3 was changed"]),
        (
            "UPDATE log SET at = '2020-01-01T00:00:00.000+00:00' WHERE seq = 2",
            ["entry 2 was changed"],
        ),
        ("UPDATE log SET at = 'noon', reason = x'00' WHERE seq = 5", ["entry 5 was changed"]),
        ("UPDATE log SET clock_trusted = NOT clock_trusted WHERE seq = 4", ["entry 4 was changed"]),
        ("DELETE FROM log", ["entries 1 to 5 are missing"]),
        ("DELETE FROM log WHERE seq = 2", ["entry 2 is missing"]),
        ("DELETE FROM log WHERE seq = 1", ["entry 1 is missing"]),
        ("DELETE FROM log WHERE seq > 1", ["entries 2 to 5 are missing"]),
    ],
)
def test_tampering_shows_and_later_entries_do_not_hide_it(state, statement, problems):
    def note(site):
        site.journal.record_or_fail(site.journal.entry(Event.DENIED, "door", score=-0.0))

    with closing(open_site(state)) as site:
        note(site)
    sql(state, statement)
    with closing(open_site(state)) as site:
        assert [each.removesuffix(" from the end") for each in check_log(site)] == problems
        note(site)
        assert check_log(site) == problems
