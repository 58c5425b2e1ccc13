"""A hub and its doors within the test's process, on a real nats-server and real databases."""

import asyncio
import socket
from contextlib import ExitStack, closing
from datetime import date

from palmgate.access.details import Details
from palmgate.service.hub import doors
from palmgate.service.hub.broker import hub_user
from palmgate.service.hub.identity import authority, make_hub
from palmgate.service.hub.server import HubServer
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.people import people
from palmgate.service.processes.door_orders import DoorState
from palmgate.service.protocol import bus
from palmgate.service.site.log import LogFilter, log_records
from palmgate.service.site.loops import Loops
from palmgate.service.uplink.joining import join
from palmgate.service.uplink.uplink import Uplink
from support import configure, open_site, simulated_door, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Node:
    def __init__(self, folder, clock=None):
        self.folder, self.clock, self._stack = folder, clock, ExitStack()
        self.settings = {}

    def stop(self):
        self._stack.close()

    def restart(self):
        self.stop()
        self.start()

    def open(self, door=None):
        self.site = self._stack.enter_context(closing(open_site(self.folder, self.clock, door)))
        if self.settings:
            configure(self.site, **self.settings)
        return Loops(self.site.journal)

    def log(self, **wanted):
        return list(log_records(self.site, LogFilter(**wanted)))

    def ids(self):
        return [each.id for each in people.list_people(self.site)]


class Server(Node):
    def start(self):
        loops = self.open()
        self.server = self._stack.enter_context(closing(HubServer(self.site, loops)))
        self.wait_until_ready()

    def wait_until_ready(self):
        wait_until(self.server.is_ready.is_set)


class Hub(Server):
    def __init__(self, folder, clock=None, **settings):
        super().__init__(folder, clock)
        self.doors, self.settings = [], settings
        with closing(open_site(folder, clock)) as site:
            make_hub(site, f"127.0.0.1:{free_port()}", "test")
        self.start()

    def close(self):
        for node in (*self.doors, self):
            node.stop()

    def add_door(self, name, *, everyone=True, folder=None, clock=None):
        door = Door(folder or self.folder.with_name(f"door {len(self.doors)}"), clock)
        with closing(open_site(door.folder, clock)) as site:
            join(site, doors.invite(self.site, name, everyone, "test").invitation, "test")
        self.doors.append(door)
        door.start()
        self.settle(door)
        return door

    def put(self, person_id, **details):
        """Someone who needs no hand."""
        return people.put_person(
            self.site, person_id, Details(no_hand_until=date.max, **details), "test"
        )

    def door(self, name):
        return next(each for each in doors.list_doors(self.site) if each.name == name)

    def on_the_bus(self, work, user=None):
        """By default with the hub's key, which may do all that NATS itself can."""

        async def run():
            tls = bus.trusting(authority(self.site), checks_name=False)
            servers = self.server.broker.servers
            async with bus.connected(servers, user or hub_user(self.site), tls) as client:
                return await work(client)

        return asyncio.run(run())

    def overhear(self, subject, action):
        """The messages on a subject while the action runs, and at least one."""

        async def listen(client):
            heard = await client.subscribe(subject)
            await client.flush()
            await asyncio.to_thread(action)
            await client.flush()
            return [await heard.next_msg(60) for _ in range(max(heard.pending_msgs, 1))]

        return self.on_the_bus(listen)

    def settle(self, *nodes):
        """Until these doors have confirmed every change, and the hub has their logs."""

        def is_settled(node):
            membership, state = node.site.link.membership, node.site.state
            contact = self.site.hub.contacts.get(membership.code)
            return (
                contact
                and (contact.report.epoch, contact.report.cursor)
                == (self.site.hub.identity.epoch, self.site.state.feed.head())
                and membership.log_stored == state.log.newest_seq()
                and not state.database.read("SELECT 1 FROM awaited_hands")
                and not state.holds.subjects("bar", "unsent-removal", "unsent-suspension")
            )

        wait_until(lambda: all(map(is_settled, nodes or self.doors)))


class Door(Node):
    def start(self):
        loops = self.open(simulated_door())
        self.entrance = Entrance(self.site)
        self.uplink = self._stack.enter_context(
            closing(Uplink(self.site, self.site.link, loops, DoorState))
        )

    def admits(self, card):
        outcome = self.entrance.present_card(card).outcome
        self.entrance.cancel()
        return outcome == "accept"
