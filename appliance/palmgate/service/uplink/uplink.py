"""Keep a door in step with its hub: report, fetch what changed, and send the log."""

import math
import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.control.wire import call_to_wire, from_wire, hints
from palmgate.service.hub.commanding import obey
from palmgate.service.processes.door_orders import DoorState
from palmgate.service.protocol import messages
from palmgate.service.protocol.sealing import RefusedError
from palmgate.service.site.hub_link import CATCH_UP_S, HubLink, HubUnreachableError
from palmgate.service.site.loops import Loops
from palmgate.service.site.site import Site
from palmgate.service.uplink.line import Line
from palmgate.service.uplink.mirroring import add_hands, apply_changes, refuse_if_joined_anew
from palmgate.service.uplink.outbox import Outbox
from palmgate.service.uplink.reconciling import reconcile
from palmgate.service.uplink.reporting import Reporter
from palmgate.service.uplink.time_zone import follow_time_zone
from palmgate.service.uplink.withdrawals import HubWithdrawals
from palmgate.store import facts
from palmgate.store.database import DatabaseError
from palmgate.store.holds import Held
from palmgate.store.sharing.mirror import Mirror

PART = "hub"
REPORT_EVERY_S, LOOK_S, BUSY_S, RETRY_S = 2.0, 0.2, 0.05, 0.5
FAULT_AFTER_S = 10.0
CONFIRM_WITHIN_S = 1.0  # a lockdown reaches all doors at once, so each picks its own moment
COMMAND_CATCH_UP_S = 20.0  # nobody is waiting at the door for a command
SAVE_EVERY = timedelta(minutes=10)
CALL_S, READ_BACK_S = 50.0, 5.0
HANDS_AT_ONCE = 2  # which fit the smallest limit that NATS has by default
HANDS_IN_A_TURN = 20


class Uplink:
    """Without a `door_state` it serves a command, which leaves the log to the daemon."""

    def __init__(
        self,
        site: Site,
        link: HubLink,
        loops: Loops,
        door_state: Callable[[], DoorState] | None = None,
    ) -> None:
        self._site, self._link, self._is_daemon = site, link, door_state is not None
        self._reporter = Reporter(site, door_state)
        self._withdrawals = HubWithdrawals(site, link.membership.code)
        self._wake, self._progress = threading.Event(), threading.Condition()
        self._answered_at, self._asked_at = time.monotonic(), -math.inf
        self._saved_contact = link.membership.last_contact
        self._connection = self._passages_of = 0
        self._awaits_hands, self._witness = True, self._read_witness()
        self._is_new = link.membership.epoch is None  # so that it has no old rights from the hub
        self._logged_at = self._silent_until = time.monotonic()
        link.begin_catching_up(CATCH_UP_S if self._is_daemon else COMMAND_CATCH_UP_S)
        self._line = Line(site, link.membership, loops, self)
        self._outbox = Outbox(site, self._line)
        self._loop = loops.start(
            say("job_following_hub", "following the hub"), self._turn, patience_s=math.inf
        )

    def close(self) -> None:
        self._loop.stopping.set()
        self._wake.set()
        self._line.close()
        self._loop.close()
        self._link.carrier = None

    # What the line's thread calls.

    def on_attempt(self) -> None:
        self._wake.set()

    def on_connecting(self) -> None:
        self._withdrawals.begin_connection()

    def on_notice(self, notice: messages.Notice) -> None:
        cursor, was_locked_down = self._link.membership.cursor, self._site.in_lockdown
        self._withdrawals.take_notice(notice, cursor)
        if self._site.in_lockdown and not was_locked_down and notice.head <= cursor:
            self._silent_until = time.monotonic() + random.uniform(0, CONFIRM_WITHIN_S)
        else:
            self._wake.set()

    def on_old_notice(self, notice: messages.Notice) -> bool:
        self._wake.set()
        return self._withdrawals.take_old_notice(notice, self._link.membership.cursor)

    def on_passages(self, news: messages.PassageList) -> None:
        if door := self._site.door:
            door.passages.learn(news.passages)

    def on_order(self, order: messages.Order) -> None:
        if self._site.clock.system.uptime_s() > order.expires_uptime_s:
            raise PalmgateError(say("order_late", "the order came too late"))
        obey(self._site, order)
        self._wake.set()

    # Our own thread.

    def _turn(self) -> float:
        is_woken = self._wake.wait(BUSY_S if self._outbox.has_more else LOOK_S)
        is_online = self._link.carrier is not None
        # Asking sooner whether a few entries were stored would swamp a hub after a lockdown.
        every_s = REPORT_EVERY_S if is_online and not self._outbox.is_waiting else RETRY_S
        is_due = time.monotonic() - self._asked_at > every_s
        has_news = is_online and (self._outbox.has_more or self._reporter.has_news)
        may_speak = time.monotonic() >= self._silent_until
        if self._line.is_closing or not (is_woken or (may_speak and (is_due or has_news))):
            return 0
        self._wake.clear()
        has_tried = bool(self._line.connections or self._line.failure)
        try:
            self._exchange()
        except HubUnreachableError:
            if has_tried:
                self._go_offline()
        except RefusedError as error:
            self._line.refusals.record("hub", error)
            return RETRY_S
        except (PalmgateError, OSError) as error:
            self._link.end_catching_up()
            self._site.journal.set_fault(
                PART, say("cannot_follow", "this door cannot follow its hub: {cause}", cause=error)
            )
            return REPORT_EVERY_S
        finally:
            with self._progress:
                self._progress.notify_all()
        return 0

    def _exchange(self) -> None:
        link, line = self._link, self._line
        self._asked_at = time.monotonic()
        report = self._reporter.report(link.membership)
        report.witness, report.refusing = self._witness, self._withdrawals.refusing
        standing = line.ask(report, messages.Standing)
        if link.carrier is None or self._connection != line.connections:
            if self._is_daemon and not self._is_level_with(standing):
                link.begin_catching_up(CATCH_UP_S)
            self._outbox.forget()
            self._connection, self._passages_of = line.connections, 0
        link.carrier, self._answered_at = self._call, time.monotonic()
        self._withdrawals.take_standing(standing)
        if standing.held != report.refusing:
            self._wake.set()  # the next report confirms it, as it does each page of changes
        self._take_settings(standing)
        if time.monotonic() - self._logged_at > REPORT_EVERY_S:  # also if the changes never end
            self._send_log(standing)
        if self._send_own_withdrawals(standing) or not self._catch_up(standing):
            self._wake.set()
            return
        self._withdrawals.end_what_is_over(standing)
        self._remember_contact(standing)
        self._learn_passages(standing)
        link.end_catching_up()
        self._is_new = False
        self._site.journal.set_fault(PART, None)
        self._send_log(standing)
        self._fetch_hands()

    def _is_level_with(self, standing: messages.Standing) -> bool:
        membership = self._link.membership
        return standing.epoch == membership.epoch and standing.head <= membership.cursor

    def _catch_up(self, standing: messages.Standing) -> bool:
        """Returns whether there was nothing to do."""
        site, link = self._site, self._link
        if self._is_level_with(standing):
            return True
        if standing.epoch != link.membership.epoch:
            reconcile(site, self._line, standing, is_joining=link.membership.epoch is None)
            self._save(epoch=standing.epoch, cursor=0)
        asked = messages.GetChanges(after=link.membership.cursor)
        apply_changes(site, link, self._line.ask(asked, messages.Changes, CALL_S))
        self._awaits_hands, self._witness = True, self._read_witness()
        if not self._is_new:
            link.go_on_catching_up()
        return False

    def _send_own_withdrawals(self, standing: messages.Standing) -> bool:
        holds = self._site.state.holds
        unsent = {
            kind: holds.subjects(kind) for kind in (Held.UNSENT_SUSPENSION, Held.UNSENT_REMOVAL)
        }
        # A hub that is new to us, or restored, may not know these people until we have told it.
        if not any(unsent.values()) or self._link.membership.epoch != standing.epoch:
            return False
        suspended, removed = unsent.values()
        self._line.ask(
            messages.Withdraw(suspended=suspended, removed=removed), messages.Nothing, CALL_S
        )
        for kind, uuids in unsent.items():
            holds.place(Held.BAR, *uuids)
            holds.release(kind, *uuids)
        return True

    def _fetch_hands(self) -> None:
        """A few, so that a change of rights never queues behind thousands."""
        if not self._awaits_hands:
            return
        with self._site.state.records() as records:
            keys = Mirror(records).awaited_hands(HANDS_IN_A_TURN)
        hands = []
        for first in range(0, len(keys), HANDS_AT_ONCE):
            asked = messages.GetHands(keys=keys[first : first + HANDS_AT_ONCE])
            hands += self._line.ask(asked, messages.Hands, CALL_S).hands
        if keys:
            add_hands(self._site, keys, hands)
            self._wake.set()
        self._awaits_hands = bool(keys)

    def _learn_passages(self, standing: messages.Standing) -> None:
        if not self._site.wants_passback:
            self._passages_of = 0
        elif self._passages_of != self._connection:
            self.on_passages(self._line.ask(messages.GetPassages(), messages.PassageList, CALL_S))
            self._passages_of = self._connection
        self._link.knows_passages = standing.knows_passages

    def _send_log(self, standing: messages.Standing) -> None:
        link, self._logged_at = self._link, time.monotonic()
        if not self._is_daemon:
            return
        if self._outbox.has_lost_entries(standing):
            self._outbox.start_anew(link.membership.log_stored, standing)
        else:
            link.membership = link.membership.model_copy(update={"log_stored": standing.log_seq})
            self._outbox.send(standing.log_seq)

    def _take_settings(self, standing: messages.Standing) -> None:
        self._link.time_zone = standing.time_zone if standing.is_zone_chosen else None
        notes = {
            "version": messages.upgrade_advice(messages.VERSION, standing.version),
            "time zone": follow_time_zone(self._site, standing),
        }
        self._link.notes = {part: note for part, note in notes.items() if note}

    def _remember_contact(self, standing: messages.Standing) -> None:
        """Only once every change is in force: a door that cannot follow is out of touch too."""
        link, now = self._link, self._site.clock.now().earliest
        is_new = standing.offline_days != link.membership.offline_days
        news = {"last_contact": now, "offline_days": standing.offline_days}
        link.membership = link.membership.model_copy(update=news)
        if is_new or abs(now - self._saved_contact) > SAVE_EVERY:
            with suppress(DatabaseError):
                self._save()

    def _read_witness(self) -> messages.Keepsake | None:
        with self._site.state.records() as records:
            return Mirror(records).keepsake(messages.WITNESS)

    def _save(self, **news: object) -> None:
        membership = self._link.membership.model_copy(update=news)
        with self._site.admin_lock:
            refuse_if_joined_anew(self._site)
            self._site.state.facts.set(facts.MEMBERSHIP, membership)
        self._link.membership, self._saved_contact = membership, membership.last_contact

    def _go_offline(self) -> None:
        link = self._link
        link.carrier, link.knows_passages = None, False
        link.end_catching_up()
        if time.monotonic() - self._answered_at > FAULT_AFTER_S and self._is_daemon:
            fault = (
                say("hub_refuses", "the hub no longer knows this door: it needs a new invitation")
                if self._line.is_refused
                else say(
                    "hub_offline",
                    "the hub cannot be reached: this door decides alone, by what it last heard",
                )
            )
            self._site.journal.set_fault(PART, fault)

    # What an admin's thread calls.

    def _call(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        """Returns once the change is in force here too, or has had its time."""
        # A hub that is frozen would otherwise make the change long after the admin gave up.
        self._line.ask(messages.Ping(), messages.Nothing)
        call = messages.Call(
            function=function.__name__, arguments=call_to_wire(function, args, kwargs, [])
        )
        try:
            returned = self._line.ask(call, messages.Returned, CALL_S)
        except HubUnreachableError as error:
            raise HubUnreachableError(
                say(
                    "hub_fell_silent", "the hub stopped answering: check whether it made the change"
                )
            ) from error
        with self._progress:
            self._wake.set()
            self._progress.wait_for(
                lambda: self._link.membership.cursor >= returned.head and not self._awaits_hands,
                READ_BACK_S,
            )
        return from_wire(hints(function)["return"], returned.result)
