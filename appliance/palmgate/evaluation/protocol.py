"""Read which photos of a set enroll a hand, and which test it."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from palmgate.csv_files import read_table
from palmgate.errors import PalmgateError
from palmgate.recognition.placements import MIN_PLACEMENTS
from palmgate.vision.photo import SUFFIXES

PROTOCOL_FILE = "protocol.csv"


class ProtocolError(PalmgateError):
    """A set of photos is not laid out as `evaluate` needs."""


class Role(StrEnum):
    ENROLL = "enroll"
    PROBE = "probe"
    STRANGER = "stranger"


@dataclass(frozen=True)
class Sample:
    file: Path
    name: str  # the path within the set
    hand: str
    role: Role
    visit: int = 1


def read_protocol(folder: Path) -> list[Sample]:
    if not folder.is_dir():
        raise ProtocolError(f"{folder}: no such folder")
    listed = (folder / PROTOCOL_FILE).exists()
    samples = _from_table(folder / PROTOCOL_FILE) if listed else _from_subfolders(folder)
    roles = {sample.role for sample in samples}
    if Role.ENROLL not in roles or len(roles) < 2:
        raise ProtocolError(
            f"{folder}: nothing to measure; it needs a {PROTOCOL_FILE} with enroll and probe rows, "
            f"or a subfolder of more than {MIN_PLACEMENTS} photos for each hand"
        )
    return samples


def _from_subfolders(folder: Path) -> list[Sample]:
    """The first three photos of a hand enroll it. A hand with fewer is a stranger."""
    samples = []
    for hand in _visible(folder):
        files = [f for f in _visible(hand) if f.suffix.lower() in SUFFIXES] if hand.is_dir() else []
        for position, file in enumerate(files):
            role = Role.ENROLL if position < MIN_PLACEMENTS else Role.PROBE
            role = role if len(files) >= MIN_PLACEMENTS else Role.STRANGER
            samples.append(Sample(file, f"{hand.name}/{file.name}", hand.name, role))
    return samples


def _visible(folder: Path) -> list[Path]:
    """Entries in counting order: 2.jpg before 10.jpg."""
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted(entries, key=lambda e: re.sub(r"\d+", lambda n: n[0].zfill(20), e.name))


def _from_table(table: Path) -> list[Sample]:
    samples: dict[Path, Sample] = {}
    for line, row in read_table(table, ("path", "hand", "role")):
        where = f"{table}, line {line}"
        role, visit = row["role"].lower(), row.get("visit") or "1"
        if not row["path"] or not row["hand"]:
            raise ProtocolError(f"{where}: the path or the hand is missing")
        if role not in tuple(Role):
            raise ProtocolError(f"{where}: the role {role!r} is not enroll, probe or stranger")
        if not visit.isdecimal():
            raise ProtocolError(f"{where}: the visit {visit!r} is not a whole number")
        file = table.parent / row["path"].replace("\\", "/")
        if file in samples:
            raise ProtocolError(f"{where}: {row['path']} is listed twice")
        samples[file] = Sample(file, row["path"], row["hand"], Role(role), int(visit))
    enrolled = {sample.hand for sample in samples.values() if sample.role is Role.ENROLL}
    for sample in samples.values():
        if (sample.role is Role.STRANGER) == (sample.hand in enrolled):
            has = "has" if sample.hand in enrolled else "has no"
            raise ProtocolError(
                f"{table}: {sample.name} is a {sample.role}, "
                f"but hand {sample.hand} {has} enroll rows"
            )
    return list(samples.values())
