"""Every message. A door asks and the hub answers, except for orders and notices."""

import re
from datetime import date, datetime
from enum import StrEnum
from importlib.metadata import version
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field, FiniteFloat
from pydantic_core import from_json

from palmgate.access.policy import DoorIdentity, Grants, Way
from palmgate.phrases import say, translated, unpacked
from palmgate.store.ledger.entries import Entry
from palmgate.store.sharing.copies import HandCopy, Message, PersonCopy, Uuid

PROTOCOL = 3  # a hub serves doors that are one apart, so raise it by two to refuse older ones
VERSION = version("palmgate")
PAGE_LENGTH = 500
MAX_BARS = 10_000

Number = Annotated[int, Field(ge=0, lt=2**63)]  # as SQLite holds it
Keepsake = tuple[str, Number, bytes]  # its subject and number, and what only the hub can open
WITNESS = "witness"  # the subject of the keepsake that says how far the hub had got


def _is_a_phrase(packed: Any) -> bool:
    """So that no door can store what would break the hub's pages."""
    try:
        return isinstance(translated(unpacked(packed), "de"), str)
    except (AttributeError, KeyError, TypeError, ValueError):
        return False


def _only_phrases(warnings: dict[str, Any]) -> dict[str, Any]:
    return {part: text for part, text in warnings.items() if _is_a_phrase(text)}


def _is_a_stored_phrase(text: str) -> str:
    if not (isinstance(stored := from_json(text), list) and _is_a_phrase(["", *stored])):
        raise ValueError("it is no phrase")
    return text


class Nothing(Message):
    pass


class Ping(Message):
    pass


class Join(Message):
    """Sealed under the invitation, as is the `Welcome`."""

    log_key: bytes
    earlier_code: str | None = None  # if it has been a door before
    is_demo: bool = False


class Declined(Message):
    """In place of a `Welcome`. The invitation is not used up."""

    reason: Any  # a packed phrase


class Welcome(Message):
    site: str
    code: str
    door: DoorIdentity
    secret: bytes
    hub_key: bytes
    servers: list[str]  # none means the invitation's
    authority: str | None
    checks_name: bool


class Report(Message):
    """A door's sign of life."""

    protocol: int = PROTOCOL
    version: str = Field(default=VERSION, max_length=100)
    epoch: str | None
    cursor: Number
    witness: Keepsake | None = None
    refusing: list[Uuid] = Field(default=[])  # the `held` of the last answer
    log_seq: Number = 0  # its newest entry
    time: AwareDatetime | None = None
    uptime_s: FiniteFloat
    running: bool = False
    unlocked: bool = False
    open: bool | None = None  # none without a door contact
    alarms: list[str] = Field(default=[])
    lockdown: bool = False
    held_until: datetime | None = None
    open_hours: bool = False
    has_panel: bool = False
    is_trial: bool = False
    is_way_out: bool = False
    wants_passages: bool = False
    warnings: Annotated[dict[str, Any], AfterValidator(_only_phrases)] = Field(default={})


class Standing(Message):
    """The answer to a report."""

    protocol: int = PROTOCOL
    version: str = VERSION
    serial: int
    epoch: str
    head: int
    log_seq: int  # with the next, the door's last entry that the hub has
    log_mac: bytes
    lockdown: bool
    held: list[Uuid]  # barred, although the hub's disk has not taken that yet
    offline_days: int
    knows_passages: bool
    time_zone: str | None
    is_zone_chosen: bool  # in the hub's settings, and not just its system's


class Notice(Message):
    """Tells every door at once that something changed, and whom to refuse meanwhile."""

    serial: int
    head: int
    barred: list[Uuid]  # by the changes since the notice before
    held: list[Uuid]  # as in `Standing`
    lockdown: list[str]  # the doors' codes


class GetChanges(Message):
    after: Number


class Rules(Message):
    door: DoorIdentity
    groups: dict[str, Grants]
    holidays: dict[date, str]
    default_group: str | None
    peppers: dict[str, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]]  # by the state's code


class Changes(Message):
    epoch: str
    after: int
    through: int
    rules: Rules | None
    people: list[PersonCopy]
    elsewhere: list[Uuid]  # who may not use this door
    removed: list[Uuid]
    keepsakes: list[Keepsake]
    barred: list[Uuid]  # by changes on later pages


class GetHands(Message):
    keys: list[Uuid] = Field(max_length=10)


class Hands(Message):
    hands: list[HandCopy]


class GetPassages(Message):
    pass


class PassageList(Message):
    passages: list[tuple[str | None, Way, AwareDatetime]]


class Call(Message):
    function: str
    arguments: dict[str, Any]


class Returned(Message):
    result: Any
    head: int


class Withdraw(Message):
    """What was taken away at a door while the hub was out of reach."""

    suspended: list[Uuid]
    removed: list[Uuid]


class ReturnKeepsakes(Message):
    keepsakes: list[Keepsake]


class Introduce(Message):
    """A door's own people, when it joins or finds its hub restored."""

    people: list[Uuid]
    withdrawn: list[Uuid] = Field(default=[])  # suspended, expired or removed there
    ledger: list[Entry] = Field(default=[])  # about these, from a door that joins
    hash_key: bytes = b""  # of that ledger


class Unknown(Message):
    people: list[Uuid]


class Offer(Message):
    rules: Rules
    people: list[PersonCopy]
    hands: list[HandCopy]
    ledger: list[Entry] = Field(default=[])  # as in `Introduce`
    is_own: bool = True  # and not what the door once had from this hub


class Action(StrEnum):
    UNLOCK = "unlock"
    LOCK = "lock"
    END_LOCKDOWN = "end lockdown"


class Order(Message):
    action: Action
    actor: str
    why: str = ""
    seconds: float | None = None
    until: datetime | None = None
    expires_uptime_s: float = 0  # by the door's own clock, so that a delayed order opens nothing


def _is_a_time(text: str) -> str:
    if not 1970 <= (at := datetime.fromisoformat(text)).year < 9000 or at.tzinfo is None:
        raise ValueError("it is no time in UTC")
    return text


Text = str | None
# As `audit.py` stores it. Its MAC is over these very values, so none is converted.
LogRow = tuple[
    Number,  # seq
    bytes,  # mac
    Number,  # mac_version
    Number,  # clock_trusted
    Annotated[str, AfterValidator(_is_a_time)],
    str,  # event
    str,  # actor
    Text,  # person
    Text,  # reason
    FiniteFloat | None,  # score
    Text,  # person_uuid
    Way | None,
    FiniteFloat | None,  # took_s
    Annotated[str, AfterValidator(_is_a_stored_phrase)] | None,
    Text,  # door
]


class SpoiledRow(Message):
    """What can be read of an entry that is no `LogRow`. It must not hold up those after it."""

    seq: Number
    mac: bytes


def _only_its_link(row: Any) -> Any:
    return dict(zip(("seq", "mac"), row, strict=False)) if isinstance(row, list) else row


class LogBatch(Message):
    after_seq: int
    start_mac: bytes  # of the entry before the door's oldest
    rows: list[
        Annotated[
            LogRow | Annotated[SpoiledRow, BeforeValidator(_only_its_link)],
            Field(union_mode="left_to_right"),
        ]
    ]
    # The MAC of the hub's last entry from this door, if the door's log has lost that entry.
    instead_of: bytes | None = None


def upgrade_advice(door_version: str, hub_version: str) -> str | None:
    door, hub = (
        [int(each) for each in re.findall(r"\d+", text)] for text in (door_version, hub_version)
    )
    if door < hub:
        return say(
            "upgrade_door",
            "upgrade this door from {old} to the hub's {new}",
            old=door_version,
            new=hub_version,
        )
    if door > hub:
        return say(
            "upgrade_hub",
            "upgrade the hub from {old} to this door's {new}",
            old=hub_version,
            new=door_version,
        )
    return None
