"""Long work steps aside while someone stands at the door.

A busy Python thread slows every other one many times over, since each must wait for the
interpreter's lock after every call into NumPy. That lock is the process's, and so this is too.
"""

import gc
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

MAX_WAIT_S = 1.0  # at a time, so that a hung camera cannot stop the administration
STRIDE = 32
# How long a thread may keep the interpreter from another. The short turn spares the door while
# long work is on its way to the next pause.
USUAL_TURN_S, SHORT_TURN_S = sys.getswitchinterval(), 0.00002

Item = TypeVar("Item")
_door_is_idle = threading.Event()
_door_is_idle.set()
_is_serving_visitor = ContextVar("is_serving_visitor", default=False)
_count_lock, _visitors, _collector_pauses = threading.Lock(), 0, 0


@contextmanager
def visitor_coming() -> Iterator[None]:
    """Make long work pause, because someone is about to be judged."""
    _count_visitors(+1)
    try:
        yield
    finally:
        _count_visitors(-1)


@contextmanager
def visitor_first() -> Iterator[None]:
    """Long work pauses meanwhile, except for what this thread does for the visitor."""
    token = _is_serving_visitor.set(True)
    try:
        with visitor_coming():
            yield
    finally:
        _is_serving_visitor.reset(token)


def _count_visitors(change: int) -> None:
    global _visitors
    with _count_lock:
        _visitors += change
        _door_is_idle.clear() if _visitors else _door_is_idle.set()
        sys.setswitchinterval(SHORT_TURN_S if _visitors else USUAL_TURN_S)


def give_way() -> None:
    if not (_door_is_idle.is_set() or _is_serving_visitor.get()):
        _door_is_idle.wait(MAX_WAIT_S)


def giving_way(steps: Iterable[Item]) -> Iterator[Item]:
    """Yield the steps, and pause for a visitor after every `STRIDE` of them.

    Short loops so never wait, which matters because the door's own work has some.
    """
    for number, step in enumerate(steps, 1):
        if number % STRIDE == 0:
            give_way()
        yield step


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, whose passes over a long list would stop every thread."""
    _count_collector_pauses(+1)
    try:
        yield
    finally:
        if _collector_pauses == 1:  # whatever is left takes a pass, so choose its moment
            give_way()
            gc.collect(1)
        _count_collector_pauses(-1)


def _count_collector_pauses(change: int) -> None:
    global _collector_pauses
    with _count_lock:
        _collector_pauses += change
        gc.disable() if _collector_pauses else gc.enable()


class Bulky(ABC):
    """A result so long that to collect it, or to free it at once, would hold up the door."""

    @abstractmethod
    def discard(self) -> None: ...


Long = TypeVar("Long", bound=Bulky)


def encoded_in_steps(make: Callable[[], Long], encode: Callable[[Long], Item]) -> Item:
    with collector_paused():
        result = make()
        give_way()
        encoded = encode(result)
        result.discard()
    return encoded


def discard(*collections: list[Any] | dict[Any, Any]) -> None:
    """Empty these in steps. Freeing a long one at once would stop every thread meanwhile."""
    for collection in collections:
        drop = collection.pop if isinstance(collection, list) else collection.popitem
        for _ in giving_way(range(len(collection))):
            drop()
