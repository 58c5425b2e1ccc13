"""How long work reports its progress, without knowing who watches."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Takes the steps, their number and a label, and yields the steps again.
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]


def silently(steps: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    return steps


def map_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress, label: str
) -> list[Result]:
    """On every core. Threads are enough, since NumPy and OpenCV release the interpreter's lock."""
    todo = list(items)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(progress(pool.map(work, todo), len(todo), label))
    finally:
        pool.shutdown(cancel_futures=True)
