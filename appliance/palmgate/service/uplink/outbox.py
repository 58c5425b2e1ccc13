"""Send this door's log to the hub. The log itself is the queue."""

import math
import time

from pydantic_core import to_json

from palmgate.service.protocol.messages import LogBatch, Standing
from palmgate.service.site.site import Site
from palmgate.service.uplink.line import Line
from palmgate.store.audit import Link
from palmgate.store.sharing.log_links import has_lost

BATCHES_AHEAD = 4
RESEND_AFTER_S = 5.0
MAX_BATCH_BYTES = 800_000


class Outbox:
    def __init__(self, site: Site, line: Line) -> None:
        self._site, self._line = site, line
        self._stored, self._moved_at, self._anew_at = -1, 0.0, -math.inf
        self._in_flight: list[int] = []  # each batch's last number

    @property
    def is_waiting(self) -> bool:
        return bool(self._in_flight)

    @property
    def has_more(self) -> bool:
        """Whether further entries may be waiting for the hub to take those that were sent."""
        return len(self._in_flight) == BATCHES_AHEAD

    def forget(self) -> None:
        """With the connection, NATS may have lost what it had."""
        self._in_flight = []

    def has_lost_entries(self, standing: Standing) -> bool:
        """Whether the hub has an entry that we lack, since our state was put back."""
        return has_lost(self._site.state.database, Link(standing.log_seq, standing.log_mac))

    def send(self, stored_seq: int) -> None:
        """`stored_seq` is the last entry that the hub has. It goes back with a restore."""
        if stored_seq < self._stored or time.monotonic() - self._moved_at > RESEND_AFTER_S:
            self.forget()
        if stored_seq != self._stored or not self._in_flight:
            self._stored, self._moved_at = stored_seq, time.monotonic()
        self._in_flight = [seq for seq in self._in_flight if seq > stored_seq]
        while len(self._in_flight) < BATCHES_AHEAD:
            if not (last_seq := self._send_page(max(self._in_flight, default=stored_seq))):
                return
            self._in_flight.append(last_seq)

    def start_anew(self, shared_seq: int, standing: Standing) -> None:
        """Have the hub go back to an entry that both have. It leaves out what it has already."""
        if time.monotonic() - self._anew_at > RESEND_AFTER_S:
            self.forget()
            self._anew_at = time.monotonic()
            self._send_page(shared_seq, instead_of=standing.log_mac)

    def _send_page(self, after_seq: int, instead_of: bytes | None = None) -> int | None:
        """Returns its last entry's number, if it had any."""
        state = self._site.state
        start, rows = state.audit.page_after(state.database, after_seq)
        if not rows:
            return None
        # Unchecked, so that it is the hub which finds a spoiled entry, and says so.
        batch = LogBatch.model_construct(
            after_seq=after_seq, start_mac=start.mac, rows=rows, instead_of=instead_of
        )
        while (
            len(body := to_json(vars(batch), bytes_mode="base64")) > MAX_BATCH_BYTES
            and len(rows) > 1
        ):
            del rows[len(rows) // 2 :]
        self._line.send_log(body)
        return int(rows[-1][0])
