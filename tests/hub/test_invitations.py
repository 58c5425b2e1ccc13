from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from palmgate.errors import PalmgateError
from palmgate.service.hub import doors
from palmgate.service.uplink import joining
from palmgate.service.uplink.joining import join
from palmgate.store import facts
from support import open_site, sql, wait_until


def test_an_invitation_works_once_and_a_replaced_or_revoked_door_learns_nothing(hub, tmp_path):
    hub.put("1", name="Ada", card="1:1")
    old = hub.add_door("front")
    invitation = doors.invite(hub.site, "Front", None, "test").invitation
    with closing(open_site(tmp_path / "new")) as site:
        assert join(site, invitation.lower().replace("-", " ").replace("o", "0"), "test") == "front"
    with (
        closing(open_site(tmp_path / "late")) as site,
        pytest.raises(PalmgateError, match="used or expired"),
    ):
        join(site, invitation, "test")
    hub.put("2")
    wait_until(lambda: old.site.link.carrier is None)
    assert (old.ids(), hub.door("front").everyone) == (["1"], True)
    assert [each.name for each in doors.revoke(hub.site, "front", "test")] == ["Ada", "2"]


def test_an_invitation_expires(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(joining, "PATIENCE_S", 0)
    invitation = doors.invite(hub.site, "front", True, "test").invitation
    hub.stop()
    sql(
        hub.folder,
        f"UPDATE doors SET invited_at = '{(datetime.now(UTC) - timedelta(hours=25)).isoformat()}'",
    )
    hub.start()
    with (
        closing(open_site(tmp_path / "late")) as site,
        pytest.raises(PalmgateError, match="used or expired"),
    ):
        join(site, invitation, "test")


def test_a_demos_people_never_reach_a_real_door(hub, tmp_path):
    hub.site.state.facts.set(facts.DEMO, "yes")
    invitation = doors.invite(hub.site, "front", True, "test").invitation
    with closing(open_site(tmp_path / "door")) as site:
        with pytest.raises(PalmgateError, match="a demo and a real site"):
            join(site, invitation, "test")
        site.state.facts.set(facts.DEMO, "yes")
        assert join(site, invitation, "test") == "front"
