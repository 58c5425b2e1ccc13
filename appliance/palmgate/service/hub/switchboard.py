"""Take the doors' requests off the bus, and pass each to the function that answers it."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.hub import adopting, answering, keepsakes, powers
from palmgate.service.hub.identity import the_hub
from palmgate.service.hub.members import Members
from palmgate.service.hub.welcoming import welcome
from palmgate.service.hub.witnessing import begin_new_epoch
from palmgate.service.protocol import bus, messages
from palmgate.service.protocol.sealing import RefusedError, parsed
from palmgate.service.site.site import Site
from palmgate.store.sharing.copies import Message

MAX_WAITING_REQUESTS = 50  # of one door

Handler = Callable[[Site, Any, Any], Message]  # given the door and its request
Receiver = Callable[[Msg], Coroutine[Any, Any, None]]

# The first kind is quick, and must not queue behind the second, which waits for the admin lock.
_READING: dict[type[Message], Handler] = {
    messages.GetChanges: answering.changes,
    messages.GetHands: answering.hands,
    messages.GetPassages: answering.passages,
}
_WRITING: dict[type[Message], Handler] = {
    messages.Call: powers.call,
    messages.Withdraw: answering.withdraw,
    messages.ReturnKeepsakes: keepsakes.take_back,
    messages.Introduce: adopting.meet,
    messages.Offer: adopting.adopt,
}
_KINDS = {kind.__name__: kind for kind in (*_READING, *_WRITING)}


class Switchboard:
    def __init__(self, site: Site, members: Members) -> None:
        self._site, self._members = site, members
        self._readers, self._writers = ThreadPoolExecutor(2), ThreadPoolExecutor(4)
        self._tasks: dict[str, set[asyncio.Task[None]]] = {}  # by the request's subject

    def close(self) -> None:
        for pool in (self._readers, self._writers):
            pool.shutdown(cancel_futures=True)

    async def listen(self, client: Client) -> None:
        self._limit = client.max_payload
        subjects = bus.Subjects(self._site.state.keyring.site_code)
        await client.subscribe(subjects.of("ask", "*"), cb=self._beside(self._answer))
        await client.subscribe("palmgate.join.*", cb=self._beside(self._welcome))
        await client.flush()

    def _beside(self, receive: Receiver) -> Receiver:
        """So that one door's long request holds up no other's."""

        async def start(request: Msg) -> None:
            tasks = self._tasks.setdefault(request.subject, set())
            # NATS lets a sender name any subject for the answer, also another door's.
            inbox = bus.inbox_of(bus.sender_of(request))
            if len(tasks) < MAX_WAITING_REQUESTS and request.reply.startswith(f"{inbox}."):
                tasks.add(task := asyncio.create_task(receive(request)))
                task.add_done_callback(tasks.discard)

        return start

    async def _answer(self, request: Msg) -> None:
        code = bus.sender_of(request)

        async def work(name: str, body: bytes) -> Message:
            if name == messages.Report.__name__:
                return await self._hear(code, parsed(messages.Report, body))
            if name == messages.Ping.__name__:
                return messages.Nothing()
            contact, kind = the_hub(self._site).contacts.get(code), _KINDS.get(name)
            if kind is None or (contact and abs(contact.report.protocol - messages.PROTOCOL) > 1):
                raise PalmgateError(
                    say("releases_apart", "the door and the hub are too many releases apart")
                )
            pool = self._readers if kind in _READING else self._writers
            return await asyncio.get_running_loop().run_in_executor(
                pool, self._handle, code, parsed(kind, body)
            )

        with self._members.logging_refusal(code):
            await bus.answer(self._members.sender(code).channel, request, self._limit, work)

    async def _hear(self, code: str, report: messages.Report) -> messages.Standing:
        if report.witness and self._members.has_lost_changes(code, report.witness):
            await asyncio.get_running_loop().run_in_executor(
                self._writers, begin_new_epoch, self._site, report.witness
            )
        return self._members.hear(code, report)

    def _handle(self, code: str, request: Message) -> Message:
        handler = (_READING | _WRITING)[type(request)]
        return handler(self._site, self._members.asker(code), request)

    async def _welcome(self, request: Msg) -> None:
        if request.subject not in self._members.invitations:
            return  # another hub's, on the same cluster
        try:
            answer = await asyncio.get_running_loop().run_in_executor(
                self._writers, welcome, self._site, request.subject, request.data
            )
        except RefusedError as error:
            self._members.refusals.record(None, error)
            answer = b""
        await asyncio.to_thread(self._members.refresh)
        with suppress(*bus.BUS_ERRORS):
            await request.respond(answer)
