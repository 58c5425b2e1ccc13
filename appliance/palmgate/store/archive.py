"""The backup file: a tar stream, encrypted in chunks under a key from a passphrase.

    "palmgate backup 1\\n", Argon2 salt (16), file salt (16), then chunks

A chunk is up to 1 MiB, sealed with its number and whether it is the last, so that a file which was
cut short, reordered or extended does not open.
"""

import hmac
import io
import os
import tarfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from argon2.low_level import Type, hash_secret_raw

from palmgate.courtesy import give_way
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.store.keys import KEY_BYTES, SEAL_OVERHEAD_BYTES, SealError, seal, unseal

MAGIC = b"palmgate backup "
VERSION = b"1\n"
SALT_BYTES = 16
CHUNK_BYTES = 2**20
UNSYNCED_CHUNKS = 4  # the log may share the disk, and its commits would wait behind a backlog
MIN_PASSPHRASE_LENGTH = 8


class BackupError(PalmgateError):
    """A backup cannot be made or read. Nothing was changed."""


@dataclass(frozen=True)
class BackupKey:
    salt: bytes
    key: bytes

    @classmethod
    def new(cls, passphrase: str) -> "BackupKey":
        if len(passphrase) < MIN_PASSPHRASE_LENGTH:
            raise BackupError(
                say(
                    "passphrase_length",
                    "the passphrase needs at least {min_passphrase_length} characters",
                    min_passphrase_length=MIN_PASSPHRASE_LENGTH,
                )
            )
        give_way()  # this takes every core for a moment
        return cls.derive(passphrase, os.urandom(SALT_BYTES))

    @classmethod
    def derive(cls, passphrase: str, salt: bytes) -> "BackupKey":
        secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
        # RFC 9106's setting for little memory: 3 passes over 64 MiB in 4 lanes.
        return cls(salt, hash_secret_raw(secret, salt, 3, 65_536, 4, KEY_BYTES, Type.ID))


def write_archive(
    output: BinaryIO, key: BackupKey, members: Iterable[tuple[str, BinaryIO | bytes]]
) -> None:
    file_salt = os.urandom(SALT_BYTES)
    output.write(MAGIC + VERSION + key.salt + file_salt)
    sealer = _Sealer(output, hmac.digest(key.key, file_salt, "sha256"))
    with tarfile.open(fileobj=sealer, mode="w|") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            source = io.BytesIO(content) if isinstance(content, bytes) else content
            member.size = source.seek(0, os.SEEK_END)
            source.seek(0)
            tar.addfile(member, source)
    sealer.finish()


def read_archive(file: Path, passphrase: str) -> Iterator[tuple[str, Any]]:
    """Each member's name and stream. Only an iteration that ends has checked the whole file."""
    with file.open("rb") as source:
        if source.read(len(MAGIC)) != MAGIC:
            raise BackupError(say("not_a_backup", "{file} is not a palmgate backup", file=file))
        if source.read(len(VERSION)) != VERSION:
            raise BackupError(
                say("backup_too_new", "{file} is damaged, or from a newer palmgate", file=file)
            )
        key = BackupKey.derive(passphrase, source.read(SALT_BYTES).ljust(SALT_BYTES))
        chunks = _unsealed(source, hmac.digest(key.key, source.read(SALT_BYTES), "sha256"), file)
        with tarfile.open(fileobj=_Reader(chunks), mode="r|") as tar:
            yield from ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
        for _ in chunks:
            pass


def check_archive(written: BinaryIO, key: BackupKey) -> None:
    """Read a backup back from its medium, and not from the kernel's cache."""
    written.flush()
    os.fsync(written.fileno())
    os.posix_fadvise(written.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    written.seek(0)
    start, file_salt = written.read(len(MAGIC + VERSION + key.salt)), written.read(SALT_BYTES)
    with suppress(BackupError):
        for _ in _unsealed(written, hmac.digest(key.key, file_salt, "sha256"), Path()):
            pass
        if start == MAGIC + VERSION + key.salt:
            return
    raise BackupError(
        say(
            "backup_unreadable",
            "the backup does not read back as it was written: try another medium",
        )
    )


def _context(number: int, is_last: bool) -> str:
    return f"backup chunk {number}{', the last' if is_last else ''}"


def _unsealed(source: BinaryIO, key: bytes, file: Path) -> Iterator[bytes]:
    for number in count():
        give_way()
        sealed = source.read(CHUNK_BYTES + SEAL_OVERHEAD_BYTES)
        is_last = len(sealed) < CHUNK_BYTES + SEAL_OVERHEAD_BYTES
        try:
            yield unseal(key, sealed, _context(number, is_last))
        except SealError as error:
            raise BackupError(
                say("backup_damaged", "{file}: the file is damaged or cut short", file=file)
                if number
                else say(
                    "wrong_passphrase",
                    "{file}: wrong passphrase, or the file is damaged or cut short",
                    file=file,
                )
            ) from error
        if is_last:
            return


class _Sealer(io.RawIOBase):
    def __init__(self, output: BinaryIO, key: bytes) -> None:
        self._output, self._key = output, key
        self._waiting, self._numbers = bytearray(), count()

    def write(self, data: Any) -> int:
        self._waiting += data
        while len(self._waiting) >= CHUNK_BYTES:
            self._emit(is_last=False)
        return len(data)

    def finish(self) -> None:
        self._emit(is_last=True)

    def _emit(self, *, is_last: bool) -> None:
        give_way()
        context = _context(number := next(self._numbers), is_last)
        self._output.write(seal(self._key, bytes(self._waiting[:CHUNK_BYTES]), context))
        del self._waiting[:CHUNK_BYTES]
        if number % UNSYNCED_CHUNKS == UNSYNCED_CHUNKS - 1:
            self._output.flush()
            os.fdatasync(self._output.fileno())


class _Reader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk = chunks, io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        if not (size := self._chunk.readinto(buffer)):
            self._chunk = io.BytesIO(next(self._chunks, b""))
            size = self._chunk.readinto(buffer)
        return size
