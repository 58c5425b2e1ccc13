"""The ledger's entries, and the file that holds them: one on each line, after its keyed hash."""

import hmac
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from palmgate.courtesy import giving_way
from palmgate.store.files import open_private, write_private

LEDGER_FILE = "ledger.txt"
RULES = "rules"  # the subject for all that is not about one person, whose subject is their UUID

# A key is the name of one of a person's rights, or starts with one of these words.
REMOVED = "removed"  # hashes by which to know them again, or false once they are back
SUSPENDED = "suspended"  # by whom
LEFT = "left"  # which group
LIMITED = "limited"  # which date: how far an admin lets a list move it
WITHDRAWN = "withdrawn"  # a card or secret by its hash, or a hand by its key
DISCARDED = "discarded"  # which side: when that hand was enrolled. Earlier ones go with it.
GROUP, DEFAULT_GROUP, HOLIDAY, DOOR = "group", "default", "holiday", "door"
TOKEN = "token"  # by its digest: whether it is alive
HOLD = "hold"  # a lockdown or a revoked door
SETTING = "setting"
HUB = "hub"  # the address of the hub that this is, or that it has joined
# Where it is copied to, which no restore may forget: the automatic backups, and those by hand.
BACKUP_PLAN, FOLDERS = "backups", "folders"
HASH_KEY = "hashes"  # sealed: the key of the hashes that came from a door
UNDONE = "undone"  # an admin has undone every entry between this number and the entry's own

TRUE, FALSE, NULL = "true", "false", "null"


class Entry(NamedTuple):
    subject: str
    key: str
    number: int  # a later entry has a higher one
    value: str  # JSON
    taken_by: str = ""  # a list, an admin, or nobody if it takes nothing away

    @property
    def kind(self) -> str:
        return self.key.partition(" ")[0]

    @property
    def name(self) -> str:
        return self.key.partition(" ")[2]


_FIRST_LINE = Entry(RULES, "palmgate ledger", 0, "1")  # with the format's version


def latest(entries: Iterable[Entry]) -> list[Entry]:
    """The last word on each matter, oldest first, without what was undone."""
    kept: dict[tuple[str, str], Entry] = {}
    undone_after = None
    for each in sorted(entries, key=lambda entry: entry.number, reverse=True):
        if undone_after is None or each.number <= undone_after:
            kept.setdefault(each[:2], each)
            if each.kind == UNDONE:
                undone_after = int(each.value)
    return list(reversed(kept.values()))


@dataclass
class Findings:
    """What could be read of one or more copies of the ledger."""

    entries: list[Entry] = field(default_factory=list)
    is_whole: bool = False  # at least one of them
    is_damaged: bool = False  # likewise

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(
            self.entries + other.entries,
            self.is_whole or other.is_whole,
            self.is_damaged or other.is_damaged,
        )


class LedgerFile:
    def __init__(self, path: Path, key: bytes) -> None:
        self.path, self._key = path, key

    def read(self) -> Findings:
        """A damaged line costs only its own entry. Another site's file has only damaged lines."""
        try:
            lines = self.path.read_bytes().splitlines()
        except OSError as error:
            return Findings(is_damaged=not isinstance(error, FileNotFoundError))
        found = [self._entry(line) for line in giving_way(lines)]
        is_whole = found[:1] == [_FIRST_LINE] and all(found)
        entries = [each for each in found if each and each != _FIRST_LINE]
        return Findings(entries, is_whole, not is_whole)

    def ends_with(self, entry: Entry | None) -> bool:
        """Without reading all of it. With no entry: whether it is an empty ledger."""
        line = self._lines([entry or _FIRST_LINE])
        try:
            with self.path.open("rb") as source:
                source.seek(-len(line), os.SEEK_END)
                return source.read() == line
        except OSError:
            return False

    def append(self, entries: Iterable[Entry]) -> None:
        self._append(self._lines(entries))

    def write(self, entries: Iterable[Entry]) -> None:
        write_private(self.path, self._lines([_FIRST_LINE, *entries]))

    def add_from(self, other: "LedgerFile") -> None:
        """Add the lines that only the other has, and drop damaged ones that only this one has."""
        theirs = other.path.read_bytes().splitlines()
        own = self.path.read_bytes() if self.path.exists() else b""
        known, shared = dict.fromkeys(own.splitlines()), set(theirs)
        extra = [line for line in giving_way(known) if line not in shared]
        sound = [line for line in giving_way(extra) if self._entry(line)]
        if sound != extra or not (
            own.startswith(self._lines([_FIRST_LINE])) and own.endswith(b"\n")
        ):
            write_private(self.path, b"\n".join([*theirs, *sound, b""]))
        elif news := [line for line in giving_way(theirs) if line not in known]:
            self._append(b"\n".join([*news, b""]))

    def _append(self, lines: bytes) -> None:
        with os.fdopen(open_private(self.path, os.O_WRONLY | os.O_APPEND), "ab") as output:
            output.write(lines)
            output.flush()
            os.fsync(output.fileno())

    def _lines(self, entries: Iterable[Entry]) -> bytes:
        texts = (json.dumps(each).encode() for each in giving_way(entries))
        return b"".join(b"%s %s\n" % (self._hash(text), text) for text in texts)

    def _entry(self, line: bytes) -> Entry | None:
        stated, _, text = line.partition(b" ")
        return Entry(*json.loads(text)) if hmac.compare_digest(stated, self._hash(text)) else None

    def _hash(self, text: bytes) -> bytes:
        return hmac.digest(self._key, text, "sha256")[:12].hex().encode()
