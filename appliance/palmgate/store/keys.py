"""The master key, each person's key, and the sealing of data under them."""

import hmac
import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.store.files import StateError, make_private_folder, shred, write_private
from palmgate.store.replacing import DRAFT_FOLDER

MASTER_KEY_FILE = "master.key"
# If there is one, it leads to a key off the card, under which the master key is sealed.
BOARD_KEY_LINK = "board.key"
TLS_FILE = "tls.pem"
KEYS_FOLDER = "keys"
KEY_BYTES = 32
# ChaCha20 rather than AES, for which a Raspberry Pi 4 has no instructions.
SEAL_VERSION = b"\x01"
_NONCE_BYTES = 12
SEAL_OVERHEAD_BYTES = len(SEAL_VERSION) + _NONCE_BYTES + 16


class SealError(PalmgateError):
    """Sealed data is damaged, belongs elsewhere, or its key is gone."""


def seal(key: bytes, data: bytes, context: str) -> bytes:
    """Encrypt, so that it opens only with the same key and context."""
    nonce = os.urandom(_NONCE_BYTES)
    bound_to = SEAL_VERSION + context.encode()
    return SEAL_VERSION + nonce + ChaCha20Poly1305(key).encrypt(nonce, data, bound_to)


def unseal(key: bytes, sealed: bytes, context: str) -> bytes:
    version, nonce, body = sealed[:1], sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
    try:
        return ChaCha20Poly1305(key).decrypt(nonce, body, version + context.encode())
    except (InvalidTag, ValueError) as error:
        raise SealError(
            say(
                "seal_broken",
                "the stored {context} is damaged or was sealed for another",
                context=context,
            )
        ) from error


def read_master(state: Path, file: Path) -> bytes:
    stored = file.read_bytes() if file.exists() else b""
    if len(stored) == KEY_BYTES:
        return stored
    if len(stored) != KEY_BYTES + SEAL_OVERHEAD_BYTES:
        raise StateError(
            say(
                "master_key_missing",
                "{file} is missing or damaged, and the database is unreadable without it: "
                "put it back, or run `palmgate restore FILE`",
                file=file,
            )
        )
    try:
        return unseal(_board_key(state) or b"", stored, MASTER_KEY_FILE)
    except SealError as error:
        raise StateError(
            say(
                "master_key_of_another_board",
                "{file} opens only on the board that sealed it: "
                "put the card back there, or run `palmgate restore FILE`",
                file=file,
            )
        ) from error


def write_master(state: Path, master: bytes, file: Path | None = None) -> None:
    """Write the master key, sealed if this state keeps its key off the card."""
    board_key = _board_key(state)
    stored = seal(board_key, master, MASTER_KEY_FILE) if board_key else master
    write_private(file or state / MASTER_KEY_FILE, stored)


def _board_key(state: Path) -> bytes | None:
    link = (state.parent if state.name == DRAFT_FOLDER else state) / BOARD_KEY_LINK
    if not link.is_symlink():
        return None
    if not link.exists():
        raise StateError(
            say(
                "board_key_missing",
                "the master key is kept off the card, and this board has not given its part: "
                "see `journalctl -u palmgate-key`",
            )
        )
    return link.read_bytes()


class Keyring:
    def __init__(self, state: Path, *, may_create: bool) -> None:
        file = self._master_file = state / MASTER_KEY_FILE
        if may_create and not file.exists():
            write_master(state, os.urandom(KEY_BYTES))
        self.master = read_master(state, file)
        self.folder = state / KEYS_FOLDER
        make_private_folder(self.folder)
        self._wrapping = self.derive("person keys")
        self.pepper = self.derive("PINs")  # and passwords: their hashes are useless without it

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self.master, purpose.encode(), "sha256")

    @property
    def site_code(self) -> str:
        """A code that differs between sites, outlasts a restore, and is no secret."""
        return self.derive("site name").hex()[:8]

    def mend_master_file(self) -> bool:
        """Write the key in use back if its file has been lost since. Returns whether it had."""
        state = self._master_file.parent
        with suppress(StateError):
            if read_master(state, self._master_file) == self.master:
                return False
        write_master(state, self.master)
        return True

    def ensure_person_key(self, person_uuid: str) -> None:
        """Make their key if it is missing, or damaged and so of no more use."""
        try:
            self.person_key(person_uuid)
        except SealError:
            self.set_person_key(person_uuid, os.urandom(KEY_BYTES))

    def set_person_key(self, person_uuid: str, key: bytes) -> None:
        write_private(self._file(person_uuid), seal(self._wrapping, key, f"key of {person_uuid}"))

    def person_key(self, person_uuid: str) -> bytes:
        try:
            wrapped = self._file(person_uuid).read_bytes()
        except FileNotFoundError as error:
            raise SealError(
                say(
                    "person_key_missing",
                    "the key of {uuid} is missing from {folder}",
                    uuid=person_uuid,
                    folder=self.folder,
                )
            ) from error
        return unseal(self._wrapping, wrapped, f"key of {person_uuid}")

    def destroy_person_key(self, person_uuid: str) -> None:
        shred(self._file(person_uuid))

    def _file(self, person_uuid: str) -> Path:
        return self.folder / f"{person_uuid}.key"
