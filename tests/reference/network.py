"""The model's steps, taken on a real hub with its doors."""

from contextlib import closing
from datetime import timedelta

from hub import sites
from palmgate.service.hub import clashes, doors
from palmgate.service.hub.identity import make_hub
from palmgate.service.uplink.joining import join
from reference.product import ADMIN, Kiosk
from support import open_site, wait_until


class Door(Kiosk):
    """A lone kiosk, until it joins."""

    def start(self):
        if self.has_joined:
            sites.Door.start(self)
        else:
            super().start()

    has_joined = False


class Hub(Kiosk, sites.Server):
    def __init__(self, folder, clock, pins):
        super().__init__(folder, clock, pins)
        self.doors = {}
        with closing(open_site(folder, clock)) as site:
            make_hub(site, f"127.0.0.1:{sites.free_port()}", ADMIN)

    def start(self):
        sites.Server.start(self)
        self.catch_up(fully=True)

    def close(self):
        for node in (*self.doors.values(), self):
            node.stop()

    def catch_up(self, fully=False):
        """Until each door has every change. `fully` also waits for the hub to have their logs."""
        if fully and self.doors:
            sites.Hub.settle(self, *self.doors.values())
        wait_until(lambda: all(map(self._is_current, self.doors)))
        super().catch_up()

    def _is_current(self, name):
        site, known = self.site, self.doors[name].site.link.membership
        return (
            (known.epoch, known.cursor) == (site.hub.identity.epoch, site.state.feed.head())
            and self.clock.time - known.last_contact < timedelta(4)
            and self.doors[name].site.in_lockdown == sites.Hub.door(self, name).lockdown
        )

    def access(self, cards, times):
        return {
            way: holder
            for door in self.doors.values()
            for way, holder in door.access(cards, times).items()
        }

    def come_in(self, card, door):
        self.doors[door].come_in(card, door)
        self.catch_up(fully=True)

    def set_door(self, door, everyone):
        doors.set_for_everyone(self.site, door, everyone, ADMIN)

    def revoke(self, door):
        if door in self.doors:
            self.doors.pop(door).stop()
        doors.revoke(self.site, door, ADMIN)

    def join(self, door, everyone, kiosk):
        if door in self.doors:
            self.doors.pop(door).stop()
        join(kiosk.site, self.invite(door, everyone), ADMIN)
        Kiosk.catch_up(kiosk)
        self.doors[door], kiosk.has_joined = kiosk, True
        kiosk.restart()
        self.catch_up(fully=True)

    def invite(self, door, everyone):
        return doors.invite(self.site, door, everyone, ADMIN).invitation

    def settle(self, who, how):
        clashes.settle(self.site, self._id(who), clashes.Settlement(how), None, ADMIN)
