"""A site's state folder, opened by the holder of its lock."""

import hmac
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy.orm import Session

from palmgate.store.audit import AuditLog, Happening, Link
from palmgate.store.database import DATABASE_FILE, Database
from palmgate.store.files import StateError
from palmgate.store.keys import MASTER_KEY_FILE, Keyring
from palmgate.store.tables import Fact
from palmgate.store.templates import Templates

KEY_CHECK = "key check"


def state_exists(folder: Path) -> bool:
    return (folder / DATABASE_FILE).exists() or (folder / MASTER_KEY_FILE).exists()


def make_state_folder(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)


class State:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        file = folder / DATABASE_FILE
        self.keyring = Keyring(folder, may_create=not file.exists())
        if not (file.exists() and file.stat().st_size) and any(self.keyring.folder.iterdir()):
            raise StateError(f"{file} is missing or empty, but its keys remain: restore a backup")
        self.database = Database(file)
        self.templates = Templates(self.keyring)
        self.audit = AuditLog(self.keyring)
        self._writing = threading.RLock()
        try:
            self.database.upgrade()
            self._check_key()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def change(self, *happenings: Happening) -> Iterator[Session]:
        """A transaction that is logged: the change and its entries commit together."""
        with self._writing:
            link: Link | None = None
            with self.database.session() as session:
                yield session
                for happening in happenings:
                    link = self.audit.append(session, happening)
            if link:
                # The change stands either way, and the next entry brings the head up to date.
                with suppress(OSError):
                    self.audit.advance(link)

    def log(self, *happenings: Happening) -> None:
        with self.change(*happenings):
            pass

    def fact(self, name: str) -> str | None:
        with self.database.session() as session:
            fact = session.get(Fact, name)
            return fact.value if fact else None

    def set_fact(self, name: str, value: str) -> None:
        with self.database.session() as session:
            session.merge(Fact(name=name, value=value))

    def close(self) -> None:
        self.database.close()

    def _check_key(self) -> None:
        expected, stored = self.keyring.derive(KEY_CHECK).hex(), self.fact(KEY_CHECK)
        if stored is None:
            self.set_fact(KEY_CHECK, expected)
            self.audit.advance(Link())
        elif not hmac.compare_digest(stored.encode(), expected.encode()):
            raise StateError(
                f"{self.folder / MASTER_KEY_FILE} is not this database's key: "
                "put the right one back, or restore a backup"
            )
