"""Refuse cells that a spreadsheet, a wrong encoding or a broken copy has spoiled on the way."""

import re
from contextlib import suppress

from palmgate.access.cards import Card
from palmgate.access.people import PersonError
from palmgate.access.validity import limit_text
from palmgate.phrases import say
from palmgate.service.lists.group_cells import split_groups
from palmgate.service.lists.vocabulary import Field
from palmgate.store.roster import PersonRow
from palmgate.workbook_extras import UNCALCULATED

CARD, ID = say("list_card", "card"), say("list_id", "ID")
_FORMULA_ERROR = re.compile(r"#(N/[AVD]|NV|[¡¿]?[A-Z/0]{3,}[!?]|#+)")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")
_TIME = re.compile(r"\d+:\d\d:\d\d( [AP]M)?|\d+\.\d{3,}|\d+,\d{6,}")
_DAYS = re.compile(r"([1-9]?\d),(\d{3,5})")
_DATE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_LOST_LETTER = re.compile(r"[^\W\d]\?|\?[^\W\d]|\?\?")  # as in ?ukasz
MINUTES_A_DAY = 1440


def refuse_formula_error(cell: str) -> None:
    if cell == UNCALCULATED:
        raise PersonError(
            say(
                "formula_uncalculated",
                "a formula has no result yet: open the file in a spreadsheet program, and save it",
            )
        )
    if _FORMULA_ERROR.fullmatch(cell):
        raise PersonError(say("formula_error", "a formula failed, and left {cell}", cell=cell))


def refuse_rounded(what: str, cell: str) -> None:
    if _ROUNDED.fullmatch(cell):
        raise PersonError(
            say(
                "number_rounded",
                "a spreadsheet rounded the {what} to {cell}: format it as text",
                what=what,
                cell=cell,
            )
        )


def refuse_spoiled_card(cell: str) -> None:
    """A spreadsheet turns 90:324 into 95:24:00, or 3,975 days. But fobs are printed 090,00324."""
    refuse_rounded(CARD, cell)
    days = _DAYS.fullmatch(cell)
    is_whole_minutes = days and int(days[2]) * MINUTES_A_DAY % 10 ** len(days[2]) == 0
    if (is_whole_minutes and not cell.endswith("0")) or _TIME.fullmatch(cell) or _DATE.match(cell):
        raise PersonError(
            say(
                "card_as_time",
                "a spreadsheet took the card for a time, {cell}: format it as text",
                cell=cell,
            )
        )


def whole_number(cell: str) -> str:
    return re.sub(r"[.,]0+$", "", cell) if cell.endswith("0") else cell


def refuse_id_as_number(listed: str, stored: str) -> None:
    """Of an ID that is the same number as a stored one, and would make a second person."""
    if listed != whole_number(listed):
        raise PersonError(
            say(
                "id_with_point",
                "the ID {listed} looks like {stored} with decimals: format the column as text",
                listed=listed,
                stored=stored,
            )
        )
    if listed == stored.lstrip("0"):
        raise PersonError(
            say(
                "zeros_lost",
                "the ID {listed} looks like {stored} without its zeros: format the column as text",
                listed=listed,
                stored=stored,
            )
        )


def refuse_cut_cells(unsure: dict[Field, str], name: str, person: PersonRow) -> None:
    """Of a known person, in cells that are missing, or that the end of the file may have cut."""
    for field, text in unsure.items():
        if _looks_cut(field, text, name, person):
            raise PersonError(
                say(
                    "row_cut",
                    "the row looks cut short in its {field}: if that is meant, "
                    "give it every cell and a line break at its end",
                    field=field,
                )
            )


def refuse_garbled(listed: str) -> None:
    """No choice of encoding can mend what an earlier program has misread, or could not write."""
    if listed.isascii() and "?" not in listed:
        return
    if "\ufffd" in listed or _is_misread_utf_8(listed) or _LOST_LETTER.search(listed):
        raise PersonError(
            say(
                "name_garbled",
                '{name} was garbled before it got here: export the list again, as "CSV UTF-8"',
                name=listed,
            )
        )


def _looks_cut(field: Field, text: str, name: str, person: PersonRow) -> bool:
    match field:
        case Field.NAME | Field.FIRST_NAME | Field.LAST_NAME:
            return _is_start(name, person.name)
        case Field.GROUP:
            listed = {each.casefold() for each in split_groups(text, person.groups.__contains__)}
            stored = {each.casefold() for each in person.groups}
            is_in_a_name = any(_is_start(part, each) for part in listed - stored for each in stored)
            return listed < stored or is_in_a_name
        case Field.CARD:
            cards = filter(None, map(Card.parse, person.cards))
            printed = [str(card.facility << 16 | card.number) for card in cards]
            written = [*person.cards, "; ".join(person.cards)]
            return any(_is_start(text, each) for each in written) or any(
                _is_start(text.lstrip("0"), each) for each in printed
            )
        case Field.VALID_FROM | Field.VALID_UNTIL:
            limit = getattr(person, field)
            is_half_a_year = text.endswith((".20", "/20")) and not text[:4].isdigit()
            return bool(limit) and (
                _is_start(text.replace(" ", "T"), limit_text(limit))
                or (is_half_a_year and limit.year != 2020)
            )
        case Field.STATUS | Field.ACTIVE | Field.SUSPENDED:
            return not text and bool(person.suspensions)
    return False


def _is_start(part: str, whole: str) -> bool:
    return part != whole and whole.startswith(part)


def _is_misread_utf_8(name: str) -> bool:
    """As MÃ¼ller is. Only by the first letters that a Latin name's accents turn into."""
    for pair in re.findall("[ÃÄÅ][^\0-\x7f]|â€.", name):
        with suppress(UnicodeError):
            return bool(pair.encode("cp1252").decode("utf-8")) and not name.isupper()
    return False
