"""Read what 0.1.0 and 0.2.0 recorded of withdrawals, as entries of the ledger."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from palmgate.access.policy import EVERY_DOOR
from palmgate.store.ledger import entries
from palmgate.store.ledger.entries import RULES, Entry, Findings

RECORD_FILE, REMOVED_FILE = "withdrawals.json", "keys/removed"
NUMBER = 2**52  # after those of the keepsakes of 0.2.0, and before every entry of our own
IN_NO_GROUP = "groupless"  # which meant what the default group does now


def read(state: Path, site_code: str) -> Findings:
    removed = Findings()
    with suppress(OSError):
        uuids = (state / REMOVED_FILE).read_text(errors="replace").split()
        removed.entries = [Entry(uuid, entries.REMOVED, NUMBER, "[]") for uuid in uuids]
    try:
        record = json.loads((state / RECORD_FILE).read_bytes())
        is_ours = record["site"] == site_code
        return removed | Findings(list(entries_of(record, NUMBER)) if is_ours else [], is_ours)
    except FileNotFoundError:
        return removed
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return removed | Findings(is_damaged=True)


def mark_outdated(state: Path) -> None:
    """If an upgrade goes back, 0.2.0 then finds its record missing, and starts a lockdown."""
    (state / RECORD_FILE).unlink(missing_ok=True)


def entries_of(record: dict[str, Any], number: int) -> Iterator[Entry]:
    for subject, key, value in _matters(record):
        yield Entry(subject, key, number, json.dumps(value))


def _matters(record: dict[str, Any]) -> Iterator[tuple[str, str, object]]:
    for uuid, limits in record.get("limits", {}).items():
        for name, value in limits.items():
            if name in ("group", "groups"):
                groups = [value] if isinstance(value, str) else value or ()
                memberships = [{"group": each, "given_by": "admin"} for each in groups]
                yield (uuid, "memberships", memberships) if groups else (uuid, IN_NO_GROUP, True)
            elif name != "suspended_by":
                yield uuid, name, value
            elif value:
                yield uuid, f"{entries.SUSPENDED} {value}", True
    for uuid, hashes in record.get("retired", {}).items():
        yield from ((uuid, f"{entries.WITHDRAWN} {each}", True) for each in hashes)
    for uuid, sides in record.get("discarded", {}).items():
        yield from ((uuid, f"{entries.DISCARDED} {side}", at) for side, at in sides.items())
    groups = {name: {"doors": {EVERY_DOOR: each}} for name, each in record.get("hours", {}).items()}
    for name, grants in (groups | record.get("grants", {})).items():
        yield RULES, f"{entries.GROUP} {name}", grants
    yield from (
        (RULES, f"{entries.HOLIDAY} {day}", name)
        for day, name in record.get("holidays", {}).items()
    )
    yield from ((RULES, f"{entries.TOKEN} {digest}", True) for digest in record.get("tokens", ()))
