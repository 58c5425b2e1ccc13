"""The SQLite database, with its schema kept current.

One connection does all the writing, for whichever thread holds `lock`. A second only reads, so
that the door need not wait while a long transaction is being prepared.

Commits use SQLite's rollback journal, which keeps no deleted row afterwards, but shuts the reader
out while it writes. So a large change uses a write-ahead log instead, and then removes it.
"""

import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

import palmgate_migrations
from palmgate.courtesy import give_way, giving_way
from palmgate.phrases import say
from palmgate.store.files import StateError, open_private

DATABASE_FILE = "palmgate.db"
COMPANION_SUFFIXES = ("-journal", "-wal", "-shm")  # a crash may leave these, with data in them
RECOVERY = say(
    "recovery",
    "run `palmgate recover` for the latest snapshot, or `palmgate restore FILE` for a backup",
)
MAX_CHECKED_BYTES = 200_000_000  # a larger database is checked by its daily snapshot instead
PATIENCE_S = 0.02  # how long the door waits for another's transaction
COPY_STEP_PAGES = 512
STEPS_BETWEEN_PAUSES = 20_000  # of SQLite's virtual machine: under a millisecond
CACHE_KB = 16_000  # enough for the names that a long log looks up


class DatabaseError(StateError):
    """SQLite could not read or write."""


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        # SQLite gives its journal the same mode and owner, and only reads what it cannot write.
        os.close(open_private(file, os.O_RDONLY))
        self.lock, self._reader_lock = threading.RLock(), threading.Lock()
        self._patience_s = PATIENCE_S
        with _explained(file):
            self._driver, self._reader = connect(file), connect(file)
            # Changes stay in memory until the commit. Spilling them would lock the reader out.
            self._driver.execute("PRAGMA cache_spill = OFF")
            self._driver.execute("PRAGMA temp_store = MEMORY")  # a plan holds people's names
            self._driver.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            self._has_leftover_log = self.execute("PRAGMA journal_mode") == [("wal",)]
        with suppress(DatabaseError):  # on a full disk it can still be read
            self._fold_leftover_log()
        self.check()
        self._engine = create_engine(
            "sqlite://", creator=lambda: self._driver, poolclass=StaticPool, hide_parameters=True
        )
        # The driver's own transactions would leave schema changes out.
        event.listen(self._engine, "begin", _begin)

    def upgrade(self, before_migrating: Callable[[str], object]) -> None:
        """Migrate to the current schema. `before_migrating` is first given the old revision."""
        with self.connection() as connection:
            revision = palmgate_migrations.current_revision(connection)
            if revision == palmgate_migrations.HEAD:
                return
            if revision is not None and revision > palmgate_migrations.HEAD:
                raise StateError(
                    say(
                        "database_too_new",
                        "{file} is from a newer palmgate: install that release",
                        file=self.file,
                    )
                )
            if revision is not None and revision < palmgate_migrations.FIRST:
                raise StateError(
                    say(
                        "database_too_old",
                        "{file} is from before 0.1.0: open it with that release first",
                        file=self.file,
                    )
                )
            connection.rollback()
            if revision:
                before_migrating(revision)
            # With foreign keys on, rebuilding a table would delete its children's rows.
            self._driver.execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                palmgate_migrations.upgrade(connection)
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise StateError(
                        say(
                            "upgrade_broken_references",
                            "{file} was not upgraded: it has broken references",
                            file=self.file,
                        )
                    )
            self._driver.execute("PRAGMA foreign_keys = ON")

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A transaction: committed at the end, or rolled back on an error."""
        with (
            self.connection() as connection,
            Session(connection, expire_on_commit=False) as session,
            session.begin(),
        ):
            session.connection()  # begins now, so that `execute` is part of it from the start
            yield session

    @contextmanager
    def held_for_long(self) -> Iterator[None]:
        """Take the lock for seconds. The door then queues its writes without waiting for it."""
        with self.lock:
            self._patience_s = 0
            try:
                yield
            finally:
                self._patience_s = PATIENCE_S

    @contextmanager
    def large_change(self) -> Iterator[None]:
        """Wrap a large transaction in this, and the door can read even during its commit."""
        with self.lock:
            give_way()
            self.execute("PRAGMA journal_mode = WAL")
            try:
                yield
            finally:
                self._has_leftover_log = True
                with suppress(DatabaseError):  # the change stands, and the next write tries again
                    self._fold_leftover_log()

    def _fold_leftover_log(self) -> None:
        """Move what a write-ahead log holds into the database, and remove the log."""
        if not self._has_leftover_log:
            return
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the slow part, which stops no reader
        give_way()
        with _explained(self.file), self._reader_lock:
            self._reader.close()  # only the last connection can leave that mode
            try:
                self._driver.execute("PRAGMA journal_mode = DELETE")
            finally:
                self._reader = connect(self.file)
        self._has_leftover_log = False

    def read(self, query: str, *parameters: object) -> list[Any]:
        """Query what has been committed. For quick queries only, since a commit waits for them."""
        with _explained(self.file), self._reader_lock:
            return self._reader.execute(query, parameters).fetchall()

    @contextmanager
    def if_free(self, *, patient: bool = False) -> Iterator[bool]:
        """Whether a transaction can begin now. If so, nobody else can begin one meanwhile."""
        is_held = self.lock.acquire(timeout=-1 if patient else self._patience_s)
        try:
            yield is_held and not self._driver.in_transaction
        finally:
            if is_held:
                self.lock.release()

    def execute(self, query: str, *parameters: object) -> list[Any]:
        """Run SQL without the ORM, within any transaction that this thread has open."""
        with _explained(self.file), self.lock:
            return self._driver.execute(query, parameters).fetchall()

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with _explained(self.file), self.lock:
            self._driver.executemany(statement, giving_way(rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction for `execute` and `execute_many` alone, much cheaper than a session."""
        with _explained(self.file), self.lock, self._driver:
            self._fold_leftover_log()
            self._driver.execute("BEGIN")
            yield

    def copy_to(self, target: Path) -> None:
        with (
            os.fdopen(open_private(target, os.O_RDWR | os.O_TRUNC)) as file,
            _explained(target),
            closing(connect(target)) as copy,
        ):
            self._copy_into(copy, file.fileno())

    @contextmanager
    def frozen(self) -> Iterator[tuple[Callable[..., list[Any]], BinaryIO]]:
        """The database as it is now, to query and to read as bytes, while the door goes on."""
        with ExitStack() as stack:
            try:
                copy, content = stack.enter_context(self._nameless_copy())
            except (OSError, sqlite3.OperationalError):
                copy, content = stack.enter_context(self._in_place())
            yield lambda query, *parameters: copy.execute(query, parameters).fetchall(), content

    @contextmanager
    def _nameless_copy(self) -> Iterator[tuple[sqlite3.Connection, BinaryIO]]:
        """A copy in an unlinked file, so that no crash leaves people's names behind in it."""
        with tempfile.NamedTemporaryFile(dir=self.file.parent, delete=False) as content:
            try:
                copy = sqlite3.connect(content.name, isolation_level=None)
            finally:
                Path(content.name).unlink()
            with closing(copy):
                copy.execute("PRAGMA journal_mode = OFF")  # a journal would need the file's name
                self._copy_into(copy, content.fileno())
                yield copy, content.file  # type: ignore[misc]

    @contextmanager
    def _in_place(self) -> Iterator[tuple[sqlite3.Connection, BinaryIO]]:
        """The database itself, for a full or read-only disk. Raises if it changes meanwhile."""
        with self.lock:
            self._fold_leftover_log()
        with closing(connect(self.file)) as reader, self.file.open("rb") as content:
            with _explained(self.file), self.lock:
                version = reader.execute("PRAGMA data_version").fetchone()
                check_integrity(reader)
            yield reader, content
            with _explained(self.file), self.lock:
                if reader.execute("PRAGMA data_version").fetchone() != version:
                    raise DatabaseError(
                        say(
                            "no_room_to_copy",
                            "the disk has no room to copy the database: try again",
                        )
                    )

    def _copy_into(self, copy: sqlite3.Connection, descriptor: int) -> None:
        """Make a consistent copy, in steps between which the door can still write."""

        def let_others_in(*_: int) -> None:
            self.lock.release()
            try:
                os.fdatasync(descriptor)  # or the log's commits would wait behind all of the copy
                time.sleep(0.001)
                give_way()
            finally:
                self.lock.acquire()

        with self.lock:
            self._fold_leftover_log()
            self._driver.backup(copy, pages=COPY_STEP_PAGES, progress=let_others_in)
        copy.set_progress_handler(give_way, STEPS_BETWEEN_PAUSES)
        with _explained(self.file):  # a damaged copy means a damaged original
            check_integrity(copy)

    def check(self) -> None:
        """Raise if it is damaged. A large one is left to its daily snapshot, for a quick start."""
        if self.file.stat().st_size < MAX_CHECKED_BYTES:
            with _explained(self.file), self.lock:
                check_integrity(self._driver)

    def close(self) -> None:
        with self.lock:
            self._engine.dispose()
            self._driver.close()
            with self._reader_lock:
                self._reader.close()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection for reading, cheaper than a session. Nothing is committed."""
        with _explained(self.file), self.lock, self._engine.connect() as connection:
            yield connection


def connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
    for pragma in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def check_integrity(connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("database disk image is malformed")


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        # Damage is the one kind that the driver gives no subclass.
        if type(cause) is sqlite3.DatabaseError:
            text = say(
                "database_damaged",
                "{file}: {cause}; it is damaged: {cure}",
                file=file,
                cause=cause,
                cure=RECOVERY,
            )
        else:
            text = say("database_failed", "{file}: {cause}", file=file, cause=cause)
        raise DatabaseError(text) from error


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN")
