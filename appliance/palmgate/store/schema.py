"""The schema. Every change to it needs a migration in `palmgate_migrations`."""

from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import (
    JSON,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    String,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship, validates

from palmgate.access.people import folded
from palmgate.access.rights import Credential, Listing, Membership
from palmgate.access.validity import limit_text, parse_limit

Item = TypeVar("Item")


def stored_time(at: datetime) -> str:
    return _time_text(at.astimezone(UTC))


@lru_cache(maxsize=1)  # everything in an import has the same time
def _time_text(utc: datetime) -> str:
    return utc.isoformat(timespec="milliseconds")


def search_key(name: str, person_id: str) -> str:
    return folded(f"{name} {person_id}")


class UtcTime(TypeDecorator[datetime]):
    """ISO text in UTC, since SQLite's own date type drops the offset without converting."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return stored_time(value) if value else None

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return datetime.fromisoformat(value) if value else None


class LimitText(TypeDecorator[date]):
    """A date, or a date with a time."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: date | None, dialect: Dialect) -> str | None:
        return limit_text(value) if value else None

    def process_result_value(self, value: str | None, dialect: Dialect) -> date | None:
        return parse_limit(value) if value else None


class ListFormat(Generic[Item]):
    """Several items in one column, as JSON. Many people share each such text."""

    def __init__(self, item: type[Item]) -> None:
        self._adapter = TypeAdapter(tuple[item, ...])  # type: ignore[valid-type]
        self.load = lru_cache(maxsize=4096)(self._load)
        self.dump = lru_cache(maxsize=4096)(self._dump)

    def _load(self, stored: str) -> tuple[Item, ...]:
        return self._adapter.validate_json(stored)

    def _dump(self, items: tuple[Item, ...]) -> str:
        return self._adapter.dump_json(items, exclude_defaults=True).decode()


LIST_FORMATS: dict[str, ListFormat[Any]] = {
    "suspensions": ListFormat(str),
    "memberships": ListFormat(Membership),
    "credentials": ListFormat(Credential),
    "listings": ListFormat(Listing),
}


class ListText(TypeDecorator[tuple[Any, ...]]):
    impl = String
    cache_ok = True

    def __init__(self, column: str) -> None:
        super().__init__()
        self.column = column

    def process_bind_param(self, value: tuple[Any, ...] | None, dialect: Dialect) -> str:
        return LIST_FORMATS[self.column].dump(value or ())

    def process_result_value(self, value: str | None, dialect: Dialect) -> tuple[Any, ...]:
        return LIST_FORMATS[self.column].load(value or "[]")


def _list_column(name: str) -> Mapped[Any]:
    return mapped_column(ListText(name), server_default="[]")


class Base(DeclarativeBase):
    type_annotation_map = {datetime: UtcTime}  # noqa: RUF012
    # Named constraints, so that later migrations can refer to them.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )


class Fact(Base):
    """Something known about the site as a whole."""

    __tablename__ = "facts"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class Group(Base):
    __tablename__ = "groups"

    name: Mapped[str] = mapped_column(primary_key=True)
    doors: Mapped[dict[str, list[str]]] = mapped_column(JSON)  # each with its hours
    offline: Mapped[bool] = mapped_column(server_default="0")


class Holiday(Base):
    __tablename__ = "holidays"

    day: Mapped[date] = mapped_column(primary_key=True)
    name: Mapped[str]


class Person(Base):
    __tablename__ = "people"
    __table_args__ = tuple(
        Index(f"ix_people_{name}", name, sqlite_where=text(f"{name} IS NOT NULL"))
        for name in ("pass_digest", "role", "visitor_since")
    )

    uuid: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    created_at: Mapped[datetime]
    search_key: Mapped[str] = mapped_column(server_default="")
    memberships: Mapped[tuple[Membership, ...]] = _list_column("memberships")
    credentials: Mapped[tuple[Credential, ...]] = _list_column("credentials")
    suspensions: Mapped[tuple[str, ...]] = _list_column("suspensions")
    listings: Mapped[tuple[Listing, ...]] = _list_column("listings")
    valid_from: Mapped[date | None] = mapped_column(LimitText)
    valid_until: Mapped[date | None] = mapped_column(LimitText)
    source: Mapped[str | None]  # the member list that manages them
    guardian: Mapped[str | None]
    visitor_since: Mapped[datetime | None]  # in steady time
    pass_digest: Mapped[str | None]
    uses: Mapped[int | None]
    used: Mapped[int] = mapped_column(server_default="0")
    extra_unlock_s: Mapped[float] = mapped_column(server_default="0")
    no_hand_until: Mapped[date | None]
    role: Mapped[str | None]
    password_hash: Mapped[str | None]
    hands: Mapped[list["EnrolledHand"]] = relationship(
        back_populates="person", cascade="all, delete-orphan", order_by="EnrolledHand.side"
    )

    @validates("name", "id")
    def _keep_searchable(self, field: str, value: str) -> str:
        texts = {"name": self.name, "id": self.id, field: value}
        self.search_key = search_key(texts["name"], texts["id"])
        return value


class CardHolder(Base):
    """Finds a card's holder, and keeps cards unique. Triggers on `people` fill it."""

    __tablename__ = "cards"

    card: Mapped[str] = mapped_column(primary_key=True)
    person_uuid: Mapped[str] = mapped_column(
        ForeignKey("people.uuid", ondelete="CASCADE"), index=True
    )


class LedgerEntry(Base):
    """The ledger's latest word on each matter. See `store/ledger`."""

    __tablename__ = "ledger"

    subject: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True, index=True)
    number: Mapped[int] = mapped_column(index=True)
    value: Mapped[str]
    taken_by: Mapped[str]


class Token(Base):
    """An API token acts as its owner, in their present role and within its scopes."""

    __tablename__ = "tokens"

    digest: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    person_uuid: Mapped[str] = mapped_column(ForeignKey("people.uuid", ondelete="CASCADE"))
    created_at: Mapped[datetime]
    scopes: Mapped[list[str]] = mapped_column(JSON, server_default='["administer"]')


class EnrolledHand(Base):
    __tablename__ = "hands"
    __table_args__ = (UniqueConstraint("person_uuid", "side"),)

    number: Mapped[int] = mapped_column(primary_key=True)  # the order of enrollment
    uuid: Mapped[str] = mapped_column(unique=True)
    person_uuid: Mapped[str] = mapped_column(ForeignKey("people.uuid", ondelete="CASCADE"))
    side: Mapped[str]
    enrolled_at: Mapped[datetime]
    consent_text: Mapped[str]
    last_used_at: Mapped[datetime | None]  # in steady time: see `access/clock.py`
    model_version: Mapped[int]
    person: Mapped[Person] = relationship(back_populates="hands")


class SealedPart(Base):
    """One of a hand's placements, model and index entry, sealed under its person's key."""

    __tablename__ = "sealed_parts"

    hand_uuid: Mapped[str] = mapped_column(
        ForeignKey("hands.uuid", ondelete="CASCADE"), primary_key=True
    )
    part: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class LogEntry(Base):
    __tablename__ = "log"
    __table_args__ = (Index("ix_log_door", "door", sqlite_where=text("door IS NOT NULL")),)

    seq: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    at: Mapped[datetime] = mapped_column(index=True)
    event: Mapped[str] = mapped_column(index=True)
    actor: Mapped[str]
    person: Mapped[str | None]  # their ID at the time
    reason: Mapped[str | None]
    score: Mapped[float | None]
    clock_trusted: Mapped[bool] = mapped_column(server_default="1")
    mac: Mapped[bytes]
    mac_version: Mapped[int] = mapped_column(server_default="1")  # 2 also covers what follows
    person_uuid: Mapped[str | None] = mapped_column(index=True)
    way: Mapped[str | None]  # only where someone passed the door
    took_s: Mapped[float | None]
    phrase: Mapped[str | None]  # the reason's code and values
    door: Mapped[str | None]  # only for another door's entry, in a hub's log


class ChangeNumber(Base):
    """On a hub: the number of each person's latest change, and of the rules'."""

    __tablename__ = "changes"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(unique=True)


class HubDoor(Base):
    """On a hub: one kiosk, from its invitation on. Its replacement has the same name."""

    __tablename__ = "doors"

    code: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    state: Mapped[str]
    for_everyone: Mapped[bool]
    invited_at: Mapped[datetime]
    invitation: Mapped[bytes | None]  # sealed, as is the next
    log_key: Mapped[bytes | None]
    log_seq: Mapped[int] = mapped_column(default=0)  # its last entry that the hub has
    log_mac: Mapped[bytes] = mapped_column(default=b"")
    confirmed: Mapped[int] = mapped_column(default=0)  # the last change that is in force there
    last_contact: Mapped[datetime | None]
    version: Mapped[str | None]
    held: Mapped[list[str]] = mapped_column(JSON, default=list)  # UUIDs, when it was revoked


class Clash(Base):
    """On a hub: something about a person from a door that only an admin can settle."""

    __tablename__ = "clashes"

    person_uuid: Mapped[str] = mapped_column(
        ForeignKey("people.uuid", ondelete="CASCADE"), primary_key=True
    )
    kind: Mapped[str] = mapped_column(primary_key=True)
    door: Mapped[str]
    other_uuid: Mapped[str | None]


class Keepsake(Base):
    """On a door: part of its hub's ledger, sealed by the hub, for a hub that has lost it."""

    __tablename__ = "keepsakes"

    subject: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int]
    sealed: Mapped[bytes]


class AwaitedHand(Base):
    """On a door: a hand that it has yet to fetch."""

    __tablename__ = "awaited_hands"

    uuid: Mapped[str] = mapped_column(primary_key=True)
    person_uuid: Mapped[str] = mapped_column(
        ForeignKey("people.uuid", ondelete="CASCADE"), index=True
    )
