"""The running hub: one connection to NATS, over which three jobs run side by side.

`switchboard` answers the doors, `announcing` tells them of changes, and `intake` takes their logs.
"""

import asyncio
import math
import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress

from nats.aio.client import Client

from palmgate.errors import PalmgateError
from palmgate.phrases import say, text_of
from palmgate.service.hub.announcing import Announcer
from palmgate.service.hub.broker import Broker, hub_user
from palmgate.service.hub.broker_log import BrokerLog
from palmgate.service.hub.identity import authority, the_hub
from palmgate.service.hub.intake import take_in_logs
from palmgate.service.hub.members import Members
from palmgate.service.hub.streams import make_streams, require_streams
from palmgate.service.hub.switchboard import Switchboard
from palmgate.service.protocol import bus
from palmgate.service.protocol.messages import Nothing, Order
from palmgate.service.site.loops import Loops
from palmgate.service.site.site import Site
from palmgate.store.database import DatabaseError
from palmgate.store.holds import Held
from palmgate.store.ledger.entries import RULES

PART = "nats"
WATCH_S, RETRY_S, UPKEEP_EVERY_S = 0.05, 0.2, 30.0
READ_LOG_EVERY_S, CHECK_STREAMS_EVERY_S = 0.5, 5.0
FAULT_AFTER_S, FROZEN_AFTER_S = 5.0, 20.0
ORDER_S = 3.0


class HubServer:
    def __init__(self, site: Site, loops: Loops) -> None:
        self._site, self._hub = site, the_hub(site)
        self._subjects = bus.Subjects(site.state.keyring.site_code)
        self._members, self.broker = Members(site), Broker(site)
        if site.door is None:  # a kiosk's own door works meanwhile, so that keeps trying
            self.broker.refuse_taken_port()
        self._broker_log = BrokerLog(site, self._members, self.broker.log_file)
        self._tls = bus.trusting(authority(site), checks_name=not self.broker.is_own)
        self._switchboard = Switchboard(site, self._members)
        self._worked_at, self._cause = time.monotonic(), ""
        self._stopping, self.is_ready = threading.Event(), threading.Event()
        self._members.finish_revocations()
        with suppress(OSError):  # on a full disk, the users of the last run must do
            self._admit_members()
        self._loop = loops.start(
            say("job_serving_doors", "serving the doors"), self._run, patience_s=math.inf
        )

    def close(self) -> None:
        self._stopping.set()
        self._loop.close()
        self.broker.close()
        self._switchboard.close()
        with suppress(DatabaseError):
            self._members.save_contacts()

    def _run(self) -> float:
        """One connection's life."""
        cause = say("nats_silent", "it does not answer")
        try:
            self._cause = self.broker.ensure_running() or self._cause
            asyncio.run(self._serve())
        except (PalmgateError, *bus.BUS_ERRORS) as error:
            cause = text_of(error) or cause
        finally:
            self._hub.carrier, self._hub.knows_passages = None, False
            self._hub.has_every_log = False
        down_s = time.monotonic() - self._worked_at
        if down_s > FAULT_AFTER_S and PART not in self._site.faults:
            fault = say(
                "nats_down",
                "the doors cannot be served, since NATS is down: {cause}",
                cause=self._cause or cause,
            )
            self._site.journal.set_fault(PART, fault)
        if down_s > FROZEN_AFTER_S:
            self.broker.close()
            self._worked_at = time.monotonic()
        return RETRY_S

    async def _serve(self) -> None:
        async with bus.connected(self.broker.servers, hub_user(self._site), self._tls) as client:
            self._client, self._events = client, asyncio.get_running_loop()
            await make_streams(client, self._subjects, len(self.broker.servers))
            announcer = Announcer(self._site, self._members, client)
            await announcer.begin()
            self._members.begin_connection()
            await self._switchboard.listen(client)
            self._hub.carrier, self._cause = self._order, ""
            self._site.journal.set_fault(PART, None)
            self.is_ready.set()
            works = take_in_logs(self._site, self._members, client), self._keep_up()
            jobs = [asyncio.create_task(each) for each in (*works, self._watch_nats(client))]
            try:
                while not self._stopping.is_set():
                    if not client.is_connected:
                        raise ConnectionError("the connection was lost")
                    for job in filter(asyncio.Task.done, jobs):
                        job.result()
                    self._worked_at = time.monotonic()
                    await announcer.announce()
                    await asyncio.sleep(WATCH_S)
            finally:
                await _end(jobs)

    async def _watch_nats(self, client: Client) -> None:
        while self.broker.is_own:
            await asyncio.sleep(READ_LOG_EVERY_S)
            await asyncio.to_thread(self._broker_log.log_refusals)
        while True:
            await asyncio.sleep(CHECK_STREAMS_EVERY_S)
            with suppress(TimeoutError):  # a slow cluster has lost nothing
                await require_streams(client, self._subjects)

    async def _keep_up(self) -> None:
        """What waits for the database, and so must not come before a notice."""
        state, seen, done_at = self._site.state, None, time.monotonic()
        while True:
            if time.monotonic() - done_at > UPKEEP_EVERY_S:
                seen, done_at = None, time.monotonic()  # since invitations expire
                with suppress(DatabaseError):
                    await asyncio.to_thread(self._members.finish_revocations)
                    await asyncio.to_thread(self._members.save_contacts)
            doors = state.feed.number_of(RULES), state.holds.subjects(Held.BAR)
            if seen != doors:
                with suppress(OSError):  # on a full disk, the hub itself refuses a revoked door
                    await asyncio.to_thread(self._admit_members)
                seen = doors
            await asyncio.sleep(WATCH_S)

    def _admit_members(self) -> None:
        """Under the database's lock, as is an invitation, which may write the same file."""
        with self._site.state.database.lock:
            self.broker.admit(self._members.refresh())

    def _order(self, code: str, order: Order) -> None:
        """From an admin's thread."""
        member, contact = self._members.get(code), self._hub.contacts.get(code)
        silent = PalmgateError(say("door_silent", "the door does not answer"))
        if not (member and contact and contact.is_online):
            raise silent
        uptime_s = contact.report.uptime_s + time.monotonic() - contact.at_s
        timed = order.model_copy(update={"expires_uptime_s": uptime_s + ORDER_S})
        route = bus.Route(self._subjects.of("order", code), self._subjects.of("answer", code))
        asking = bus.ask(self._client, member.channel, route, timed, Nothing)
        try:
            asyncio.run_coroutine_threadsafe(asking, self._events).result(3 * bus.ANSWER_S)
        except (*bus.BUS_ERRORS, RuntimeError, CancelledError) as error:
            raise silent from error


async def _end(jobs: list[asyncio.Task[None]]) -> None:
    """Cancel them until they are done: on Python 3.11, a request can swallow a cancellation."""
    while running := [job for job in jobs if not job.done()]:
        for job in running:
            job.cancel()
        await asyncio.wait(running, timeout=RETRY_S)
    await asyncio.gather(*jobs, return_exceptions=True)
