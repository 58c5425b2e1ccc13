"""Files of the state: private to its owner, and replaced whole or not at all."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from palmgate.errors import PalmgateError


class StateError(PalmgateError):
    """The state cannot be used as it is. Nothing in it was changed."""


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, exist_ok=True)
        give_to_owner(folder)


def open_private(file: Path, flags: int) -> int:
    descriptor = os.open(file, flags | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600)
    give_to_owner(file)
    return descriptor


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """Write a private file that takes its name only once it is whole and on the disk."""
    draft = file.with_name(f"{file.name}.new")
    draft.unlink(missing_ok=True)
    try:
        with os.fdopen(open_private(draft, os.O_RDWR | os.O_EXCL), "w+b") as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    sync(file.parent)


def write_private(file: Path, data: bytes) -> None:
    with replacing(file) as output:
        output.write(data)


def shred(file: Path) -> None:
    """Overwrite and remove. Flash storage may still hold the old blocks."""
    if file.exists():
        with os.fdopen(open_private(file, os.O_WRONLY), "wb") as output:
            output.write(bytes(file.stat().st_size))
            output.flush()
            os.fsync(output.fileno())
        file.unlink()
        sync(file.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def give_to_owner(path: Path) -> None:
    """Under sudo, what is made must still belong to the service's user."""
    if os.geteuid() == 0:
        parent = path.parent.stat()
        with suppress(OSError):  # a FAT stick has no owners, and a worn card takes no change
            os.chown(path, parent.st_uid, parent.st_gid, follow_symlinks=False)


class StateLock:
    """Whoever holds this is the state's one writer. The kernel frees it when a process dies."""

    def __init__(self, state: Path) -> None:
        try:
            self._descriptor = open_private(state / "lock", os.O_RDONLY)
        except OSError as error:
            if error.errno != errno.EROFS:
                raise
            self._descriptor = os.open(state, os.O_RDONLY)  # no file was made, so nobody holds it

    def try_acquire(self) -> bool:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        os.close(self._descriptor)
