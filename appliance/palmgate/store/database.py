"""One SQLite connection, used by one thread at a time, with its schema kept current."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

import palmgate_migrations
from palmgate.store.files import StateError, open_private

DATABASE_FILE = "palmgate.db"


class DatabaseError(StateError):
    """SQLite could not read or write."""


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        os.close(open_private(file, os.O_RDWR))  # SQLite gives its journal the same mode and owner
        self._turn = threading.RLock()
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=StaticPool, hide_parameters=True
        )
        # The driver's own transactions would leave schema changes out.
        event.listen(self._engine, "begin", _begin)

    def upgrade(self) -> None:
        with self._connection() as connection:
            revision = palmgate_migrations.current_revision(connection)
            if revision == palmgate_migrations.HEAD:
                return
            if revision is not None and revision > palmgate_migrations.HEAD:
                raise StateError(f"{self.file} is from a newer palmgate: install that release")
            connection.rollback()
            # With foreign keys on, rebuilding a table would delete its children's rows.
            driver = connection.connection.driver_connection
            assert driver
            driver.execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                palmgate_migrations.upgrade(connection)
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise StateError(f"{self.file} was not upgraded: it has broken references")
            driver.execute("PRAGMA foreign_keys = ON")

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A transaction: committed at the end, or rolled back on an error."""
        with (
            self._connection() as connection,
            Session(connection, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    def close(self) -> None:
        with self._turn:
            self._engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._turn, self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise DatabaseError(f"{self.file}: {error.orig}") from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.file, isolation_level=None, check_same_thread=False)
        # The rollback journal, unlike a write-ahead log, keeps no deleted row after a commit.
        for pragma in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN")
