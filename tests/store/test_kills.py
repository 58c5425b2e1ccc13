import random
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from palmgate.service.people import people
from palmgate.service.site.log import LogFilter, check_log, log_records
from support import open_site, sql

KILLS = 200


def test_sigkill_at_random_points_loses_nothing_acknowledged_and_leaves_no_half_person(tmp_path):
    rng, acknowledged = random.Random(0), []
    script = Path(__file__).with_name("killed_writer.py")
    with subprocess.Popen(
        [sys.executable, script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as writer:
        for kills in range(10 * KILLS):
            # On a busy machine more kills come early, so go on until enough came late.
            if kills >= KILLS and len(acknowledged) > KILLS / 5:
                break
            print(rng.random(), file=writer.stdin, flush=True)
            while (line := writer.stdout.readline().strip()) != "killed":
                assert line, "the writer stopped"
                acknowledged.append(line)
    with closing(open_site(tmp_path)) as site:
        records, entries = people.list_people(site), list(log_records(site, LogFilter()))
        enrolled = {entry.person for entry in entries if entry.event == "enrolled"}
        assert {person.id for person in records} == enrolled
        assert set(acknowledged) <= enrolled | {entry.reason for entry in entries}
        assert all(person.hands == ["right"] for person in records)
        for key in site.hands.gallery.index.keys:
            assert len(list(site.hands.placements(key))) == 1
        assert (site.hands.unreadable, check_log(site)) == ({}, [])
    assert len(records) > KILLS / 10
    assert len(list((tmp_path / "keys").glob("*.key*"))) > len(records), "no kill fell mid-write"
    assert sql(tmp_path, "PRAGMA integrity_check") == [("ok",)]
