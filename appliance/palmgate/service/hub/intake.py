"""Take the doors' log entries into the hub's log, each exactly once, and check their chains."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from nats.aio.client import Client
from nats.aio.msg import Msg

from palmgate.phrases import say
from palmgate.service.hub.members import Member, Members
from palmgate.service.protocol import bus
from palmgate.service.protocol.messages import LogBatch, SpoiledRow
from palmgate.service.protocol.sealing import REPLAYED, TAG_BYTES, RefusedError, opened, parsed
from palmgate.service.site.reasons import MEANS_JOINT
from palmgate.service.site.site import Site
from palmgate.store.audit import Event, Link, chain_mac
from palmgate.store.database import DatabaseError
from palmgate.store.sharing.log_links import has_link, has_row, set_log_cursor
from palmgate.store.state import Write

CONSUMER = "hub"
BATCHES_AT_ONCE = 16
_ENTERED = (Event.GRANTED, Event.PASSED, Event.TRIAL)


async def take_in_logs(site: Site, members: Members, client: Client) -> None:
    """Until cancelled. What is refused or cannot be stored, its door will send again."""
    subjects = bus.Subjects(site.state.keyring.site_code)
    queue = await client.jetstream().pull_subscribe(
        subjects.of("log", "*"), CONSUMER, subjects.stream("log")
    )
    while True:
        arrived, batches = [], []
        with suppress(TimeoutError):
            arrived = await queue.fetch(1, timeout=1)
            if waiting := min(arrived[0].metadata.num_pending, BATCHES_AT_ONCE):
                arrived += await queue.fetch(waiting, timeout=1)
        for message in arrived:
            with members.logging_refusal(code := bus.sender_of(message)):
                door = members.sender(code)
                batches.append((door, _opened(door, message)))
        if batches:
            with suppress(DatabaseError):
                await asyncio.to_thread(_store, site, batches)
        for message in arrived:
            await message.ack()


def _opened(door: Member, message: Msg) -> LogBatch:
    batch = parsed(LogBatch, opened(door.channel.key, message.data, "log"))
    # A door seals a batch anew each time that it sends it, so only NATS may repeat one.
    if (tag := message.data[-TAG_BYTES:]) in door.batches and message.metadata.num_delivered == 1:
        raise RefusedError(REPLAYED)
    door.batches.append(tag)
    return batch


def _store(site: Site, batches: Sequence[tuple[Member, LogBatch]]) -> None:
    """A door's cursor moves in the same transaction as its entries are stored."""
    state, steady = site.state, site.clock.now().steady
    intakes = {door.code: _Intake(site, door) for door, _ in batches}
    for door, batch in batches:
        intakes[door.code].take(batch)
    rows = [row for each in intakes.values() for row in each.rows]
    used = {uuid for each in intakes.values() for uuid in each.used_hands_of}
    writes: list[Write] = [
        *(partial(set_log_cursor, state.database, code, *i.last) for code, i in intakes.items()),
        *(partial(state.hand_list.note_use, uuid, steady) for uuid in used),
    ]
    state.record_rows(rows, writes)
    for each in intakes.values():
        each.door.last_stored, each.door.is_resending = each.last, each.is_resending
    entered = {uuid for each in intakes.values() for uuid in each.entered}
    if used_passes := state.roster.logged_uses(entered, _ENTERED):
        with state.change():
            state.roster.raise_uses(used_passes)


class _Intake:
    """What one door's batches add to the hub's log."""

    def __init__(self, site: Site, door: Member) -> None:
        self._site, self.door = site, door
        self.last, self.is_resending = door.last_stored, door.is_resending
        self.rows: list[Sequence[object]] = []
        self.entered: set[str] = set()
        self.used_hands_of: set[str] = set()
        # A door made from a backup of the hub's own kiosk begins with entries that the hub has.
        self._is_our_copy = door.log_key == site.state.audit.key

    def take(self, batch: LogBatch) -> None:
        starts_anew = batch.instead_of is not None
        if starts_anew:
            if batch.instead_of != self.last.mac:
                return
            self.last, self.is_resending = Link(batch.after_seq), True
            self._alarm(
                say(
                    "door_log_put_back",
                    "the log of door {name} has lost entries that the hub has",
                    name=self.door.name,
                )
            )
        if batch.after_seq > self.last.seq:  # an earlier batch was lost, and the door will notice
            return
        for row in batch.rows:
            link = Link(row.seq, row.mac) if isinstance(row, SpoiledRow) else Link(*row[:2])
            if link.seq <= self.last.seq:
                continue
            previous = self.last.mac if self.last.seq else batch.start_mac
            if isinstance(row, SpoiledRow):
                self._chain_alarm(link.seq)
            else:
                mac = chain_mac(self.door.log_key, previous, link.seq, *row[2:])
                if mac != link.mac and not starts_anew:
                    self._chain_alarm(link.seq)
                self._add(link, (*row[3:-1], self.door.name))
            self.last, starts_anew = link, False

    def _add(self, link: Link, fields: Sequence[object]) -> None:
        database = self._site.state.database
        if self._is_our_copy and has_link(database, link):
            return
        if self.is_resending and has_row(database, fields):
            return
        self.is_resending = False
        self.rows.append(fields)
        _, _, event, _, _, means, _, uuid, *_ = fields
        if event in _ENTERED:
            self.entered.add(str(uuid))
            if "hand" in str(means).split(MEANS_JOINT):
                self.used_hands_of.add(str(uuid))

    def _chain_alarm(self, seq: int) -> None:
        self._alarm(
            say(
                "chain_broken",
                "in the log of door {name}, entry {seq} was changed or follows a gap",
                name=self.door.name,
                seq=seq,
            )
        )

    def _alarm(self, reason: str) -> None:
        self.rows.append(self._site.journal.entry(Event.ALARM, "hub", reason=reason).fields())
