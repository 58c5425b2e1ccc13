"""Wiegand cards and keys as bits, first bit first."""

import re
from dataclasses import dataclass

from palmgate.errors import PalmgateError

CARD_LENGTHS = (26, 34)
NUMBER_BITS = 16  # the facility code has the rest, less a parity bit at each end
_KEYS = "0123456789*#"


class WiegandError(PalmgateError):
    """The bits are neither a card nor a key."""


@dataclass(frozen=True)
class Card:
    facility: int
    number: int

    def __str__(self) -> str:
        return f"{self.facility}:{self.number}"

    @classmethod
    def parse(cls, text: str | None) -> "Card | None":
        found = re.fullmatch(r"([0-9]+) *: *([0-9]+)", text or "")
        return cls(int(found[1]), int(found[2])) if found else None

    def bits(self, length: int) -> str | None:
        """None if it does not fit: cut short, it would be someone else's card."""
        data = f"{self.facility:0{length - 2 - NUMBER_BITS}b}{self.number:0{NUMBER_BITS}b}"
        return _with_parity(data) if len(data) == length - 2 else None


def decode(bits: str) -> Card | str:
    """A card, or one key of a keypad."""
    if len(bits) in CARD_LENGTHS:
        if bits != _with_parity(data := bits[1:-1]):
            raise WiegandError("a card's parity was wrong")
        return Card(int(data[:-NUMBER_BITS], 2), int(data[-NUMBER_BITS:], 2))
    if len(bits) not in (4, 8):
        raise WiegandError(f"{len(bits)} bits are neither a 26- or 34-bit card nor a key")
    key = int(bits[-4:], 2)
    if key >= len(_KEYS) or (len(bits) == 8 and int(bits[:4], 2) != 15 - key):
        raise WiegandError("a key's code was wrong")
    return _KEYS[key]


def _with_parity(data: str) -> str:
    """Even over the first half, and odd over the second."""
    first, second = data[: len(data) // 2], data[len(data) // 2 :]
    return f"{first.count('1') % 2}{data}{1 - second.count('1') % 2}"
