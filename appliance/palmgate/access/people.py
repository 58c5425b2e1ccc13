"""What an ID and a name may be. Both are text: "007" is not "7"."""

import re
import unicodedata

from palmgate.access.cards import Card
from palmgate.errors import PalmgateError

MAX_ID_LENGTH = 64
MAX_NAME_LENGTH = 200


class PersonError(PalmgateError):
    """A person is unknown, or their details cannot be stored."""


def clean_id(text: str) -> str:
    if cleaned := _clean(text, "an ID", MAX_ID_LENGTH):
        return cleaned
    raise PersonError("an ID cannot be empty")


def clean_group(text: str) -> str:
    if cleaned := _clean(" ".join(text.split()), "a group's name", MAX_ID_LENGTH):
        return cleaned
    raise PersonError("a group's name cannot be empty")


def clean_card(text: str) -> str | None:
    """`090:00324`, as a card may be printed, is the `90:324` that a reader gives."""
    cleaned = _clean(text, "a card number", MAX_ID_LENGTH)
    return str(Card.parse(cleaned) or cleaned) or None


def clean_name(text: str) -> str:
    return _clean(" ".join(text.split()), "a name", MAX_NAME_LENGTH)


def folded(text: str) -> str:
    """Without case and accents, for comparing and searching."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return text.casefold()


def _clean(text: str, what: str, max_length: int) -> str:
    # Systems differ in how they spell an accent, and people cannot see which was used.
    cleaned = unicodedata.normalize("NFC", text).strip()
    if len(cleaned) > max_length:
        raise PersonError(f"{what} can have at most {max_length} characters")
    if cleaned.isprintable():
        return cleaned
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in cleaned):
        raise PersonError(f"{what} cannot contain line breaks or control characters: {cleaned!a}")
    return cleaned
