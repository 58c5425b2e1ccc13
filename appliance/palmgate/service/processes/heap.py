"""Keep one frame's memory for the next, by tuning glibc's allocator: see mallopt(3).

To fetch it from the kernel again can take longer than the rest of a placement, while other work is
asking for memory too.
"""

import ctypes

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGEST_KEPT_BYTES = 32 << 20  # the most that glibc allows
KEPT_BYTES = 64 << 20
ARENAS = 64  # more than a door has threads

_mallopt = ctypes.CDLL(None).mallopt


def keep_freed_memory() -> None:
    _mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BYTES)
    _mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)


def keep_threads_memory_apart() -> None:
    """So that an import cannot take what the door's thread freed. Call it before threads start."""
    _mallopt(M_ARENA_MAX, ARENAS)
