"""Access that was taken away, and that the database does not have: a lockdown, and anything else
until it can be stored.

A hold counts from the moment it is placed. It is also kept as an empty file in the state, which
needs no free block and so outlasts a restart on a full disk, and a restore.
"""

import os
import re
import threading
from enum import StrEnum
from pathlib import Path

from palmgate.access.rights import BY_ADMIN, with_suspension
from palmgate.store.files import open_private, sync
from palmgate.store.records import Records


class Held(StrEnum):
    LOCKDOWN = "lockdown"
    SUSPENSION = "suspension"
    REMOVAL = "removal"
    BAR = "bar"  # by the hub, until the door has fetched what the change is
    UNSENT_SUSPENSION = "unsent-suspension"  # made at a door, until its hub has heard of it
    UNSENT_REMOVAL = "unsent-removal"
    DEMOTION = "demotion"
    REVOCATION = "revocation"  # of a token, by its digest; the others name a person's UUID


Hold = tuple[Held, str]
LOCKDOWN: Hold = Held.LOCKDOWN, "door"
HUB_LOCKDOWN: Hold = Held.LOCKDOWN, "hub"
_BARRING = Held.SUSPENSION, Held.REMOVAL, Held.BAR, Held.UNSENT_SUSPENSION, Held.UNSENT_REMOVAL
STORABLE = Held.SUSPENSION, Held.DEMOTION, Held.REVOCATION  # a removal takes more than one step
REVOKED_DOOR = "door-"  # before a door's code, as the subject of a bar
MARK_NAME = re.compile(rf"held-({'|'.join(Held)})\.([\w-]+)")


class Holds:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._changing, self._marking = threading.Lock(), threading.Lock()
        self._holds: dict[Hold, str | None] = {
            (Held(found[1]), found[2]): None for found in self._marks()
        }

    def has(self, kind: Held, subject: str) -> bool:
        return (kind, subject) in self._holds

    def bars(self, person_uuid: str) -> bool:
        return bool(self._holds) and any(self.has(kind, person_uuid) for kind in _BARRING)

    def of_kinds(self, *kinds: Held) -> dict[Hold, str | None]:
        """The holds of these kinds, each with who placed it, if that was since the last start."""
        return {hold: actor for hold, actor in self._holds.items() if hold[0] in kinds}

    def subjects(self, *kinds: Held) -> list[str]:
        return [subject for _, subject in self.of_kinds(*kinds)]

    def place(self, kind: Held, *subjects: str, actor: str | None = None) -> bool:
        """Place holds, and return whether they would outlast a restart."""
        with self._changing:
            self._holds = self._holds | {(kind, subject): actor for subject in subjects}
        return not subjects or self.write_marks()

    def release(self, kind: Held, *subjects: str) -> bool:
        """Release holds, and return whether that would outlast a restart."""
        released = {(kind, subject) for subject in subjects}
        with self._changing:
            self._holds = {hold: by for hold, by in self._holds.items() if hold not in released}
        return not subjects or self.write_marks()

    def of_the_site(self) -> set[Hold]:
        """Lockdowns and revoked doors, which last until an admin ends them."""
        return {
            (kind, subject)
            for kind, subject in self._holds
            if kind is Held.LOCKDOWN or subject.startswith(REVOKED_DOOR)
        }

    def mark_names(self) -> set[str]:
        return {f"held-{kind}.{subject}" for kind, subject in self._holds}

    def write_marks(self) -> bool:
        try:
            with self._marking:
                wanted, present = self.mark_names(), {found[0] for found in self._marks()}
                for name in wanted - present:
                    os.close(open_private(self._state / name, os.O_RDONLY))
                for name in present - wanted:
                    (self._state / name).unlink()
                sync(self._state)
        except OSError:
            return False
        return True

    def _marks(self) -> list[re.Match[str]]:
        return [m for file in self._state.iterdir() if (m := MARK_NAME.fullmatch(file.name))]


def store_hold(records: Records, kind: Held, subject: str) -> None:
    """Write a hold's effect into the database. Its kind must be in `STORABLE`."""
    if kind is Held.REVOCATION:
        if token := records.token(subject):
            records.delete(token)
    elif person := records.person_by_uuid(subject):
        if kind is Held.DEMOTION:
            person.role = person.password_hash = None
            records.drop_tokens(person)
        else:
            person.suspensions = with_suspension(person.suspensions, BY_ADMIN)
