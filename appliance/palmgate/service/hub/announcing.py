"""Tell every door at once, by signed messages, what has changed and who has passed a door."""

import asyncio
from contextlib import suppress

from nats.aio.client import Client
from nats.js.errors import NotFoundError

from palmgate.service.hub.answering import passage_list
from palmgate.service.hub.identity import signing_key, the_hub
from palmgate.service.hub.members import Members
from palmgate.service.protocol.bus import Subjects
from palmgate.service.protocol.messages import MAX_BARS, Notice
from palmgate.service.protocol.sealing import RefusedError, signed, verified
from palmgate.service.site.site import Site
from palmgate.store.holds import Held

PASSAGES_AT_ONCE = 2000


class Announcer:
    def __init__(self, site: Site, members: Members, client: Client) -> None:
        self._site, self._members, self._client = site, members, client
        self._subjects, self._key = Subjects(site.state.keyring.site_code), signing_key(site)
        self._streams = client.jetstream()
        self._announced: object = None
        self._head, self._log_changes = site.state.feed.head(), site.state.changes
        self._passages_seq = 0

    async def begin(self) -> None:
        self._passages_seq = await asyncio.to_thread(self._site.state.log.newest_seq)
        # A cluster outlasts the hub, whose clock may have gone back since its last notice.
        with suppress(NotFoundError, RefusedError):
            last = await self._streams.get_last_msg(
                self._subjects.stream("notices"), self._subjects.of("notices")
            )
            self._members.count_on_from(
                verified(self._key.public_key(), Notice, last.data or b"").serial
            )

    async def announce(self) -> None:
        """Whatever is new since the last call."""
        state, members = self._site.state, self._members
        members.review_logs()
        holds = set(state.holds.of_kinds(Held.LOCKDOWN, Held.SUSPENSION, Held.REMOVAL))
        head = state.feed.head()
        now = head, holds, the_hub(self._site).knows_passages
        if now != self._announced:
            notice = members.notice(head, state.feed.shut_out_after(self._head, MAX_BARS))
            await self._streams.publish(self._subjects.of("notices"), signed(self._key, notice))
            self._announced, self._head = now, head
        if self._log_changes != state.changes:
            self._log_changes = state.changes
            await self._pass_on_passages()

    async def _pass_on_passages(self) -> None:
        site = self._site
        while rows := site.state.log.passages_after(self._passages_seq, PASSAGES_AT_ONCE):
            news, self._passages_seq = passage_list([row[1:] for row in rows]), rows[-1][0]
            if site.door and site.wants_passback:
                site.door.passages.learn(news.passages)
            if any(each.report.wants_passages for each in the_hub(site).contacts.values()):
                await self._client.publish(self._subjects.of("passages"), signed(self._key, news))
