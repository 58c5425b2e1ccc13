"""Alembic migrations of the database. They only go forward."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

# Revisions count up, so that a newer database is known without loading Alembic, which is slow.
FIRST, HEAD = "0003", "0005"


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Migrate within the connection's open transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, revision)
