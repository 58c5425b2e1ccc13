"""What lists call their columns and statuses, in English, German, Spanish and French."""

import re
import unicodedata
from enum import StrEnum

from palmgate.access.people import folded


class Field(StrEnum):
    ID = "id"
    NAME = "name"
    FIRST_NAME = "first_name"
    LAST_NAME = "last_name"
    GROUP = "group"
    CARD = "card"
    FACILITY = "facility"
    VALID_FROM = "valid_from"
    VALID_UNTIL = "valid_until"
    STATUS = "status"
    ACTIVE = "active"
    SUSPENDED = "suspended"
    MANAGED_BY = "managed_by"
    IGNORE = "ignore"


class Status(StrEnum):
    ACTIVE = "active"
    SUSPENDED = "suspended"


_FILLERS = frozenset({"de", "del", "du", "d", "la", "l", "le", "of", "the", "der", "des", "am"})
_NUMBER = frozenset({"no", "nr", "n", "num", "nro", "nummer", "numero"})


def words(text: str) -> list[str]:
    """Without case, accents, punctuation and small words, and with one word for "number"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).replace("#", " no ")
    found = map(folded, re.findall(r"[^\W_º]+", unicodedata.normalize("NFC", spaced)))
    return ["number" if word in _NUMBER else word for word in found if word not in _FILLERS]


def key(text: str) -> str:
    """The same for `Mitglieds-Nr.` and `MITGLIEDSNUMMER`, and for `Gültig` and `Gueltig`."""
    joined = "".join(words(re.sub(r"\(.*?\)|\[.*?\]", "", text)))
    return re.sub(r"(?<=[aou])e", "", re.sub(r"(nummer|nr|no)$", "number", joined))


def _keys(*lines: str) -> frozenset[str]:
    return frozenset(key(name) for line in lines for name in line.split(","))


def _each(pattern: str, names: str) -> str:
    return ",".join(pattern.replace("*", name.strip()) for name in names.split(","))


_WHO = "member, membership, employee, staff, personnel, person, user, customer, client, student"
_WER = "mitglied, mitglieds, mitglieder, mitarbeiter, personal, personen, kunden, benutzer"
_QUIEN = "socio, socia, empleado, miembro, cliente, usuario, abonado, personal, alumno"
_QUI = "membre, adhérent, employé, salarié, client, utilisateur, abonné, licence"

_COLUMNS = {
    # Not a bare "No.", which may count the rows: then one person's hand would get another's rights.
    Field.ID: _keys(
        "id, identifier, id number, emp id, emp no, payroll number, kennung",
        "matrikelnummer, identificador, identificación, matrícula, legajo, identifiant, matricule",
        _each("* id, * number, * code", _WHO),
        _each("* id, * nummer", _WER),
        _each("id *, número *, código *", _QUIEN),
        _each("id *, numéro *, code *, identifiant *", _QUI),
    ),
    Field.NAME: _keys(
        "name, full name, display name, vollständiger name, vor- und nachname, anzeigename",
        "nombre, nombre completo, nombre y apellidos, apellidos y nombre",
        "nom, nom complet, nom et prénom, nom prénom, prénom nom, prénom et nom",
        _each("* name", f"{_WHO}, {_WER}".replace("user, ", "").replace(", benutzer", "")),
    ),
    Field.FIRST_NAME: _keys(
        "first name, first names, first, given name, given names, forename, forenames, fname",
        "vorname, vornamen, nombres, nombre de pila, primer nombre, prénom, prénoms",
    ),
    Field.LAST_NAME: _keys(
        "last name, last, surname, family name, lname, nachname, familienname, zuname",
        "apellido, apellidos, primer apellido, segundo apellido, apellido paterno",
        "apellido materno, nom de famille",
    ),
    Field.GROUP: _keys(
        "group, groups, group name, access group, access groups, gruppe, gruppen, zutrittsgruppe",
        "grupo, grupos, grupo de acceso, groupe, groupes, groupe d'accès",
    ),
    Field.CARD: _keys(
        _each("*, * number, * id", "card, fob, key fob, badge, rfid, access card, keycard"),
        "karte, kartennummer, karten-id, chip, chipnummer, transponder, transpondernummer",
        "tarjeta, número de tarjeta, carte, numéro de carte, numéro de badge",
    ),
    Field.FACILITY: _keys(
        "facility, facility code, site code, anlagencode, código de instalación, code site"
    ),
    Field.VALID_FROM: _keys(
        "valid from, first day, from, start, starts, start date, date start, starts on, begin",
        "begin date, active from, effective date, hire date, activation date",
        _each("* start, * start date", "membership, contract, access"),
        "erster tag, gültig ab, gültig von, von, ab, beginn, startdatum, anfangsdatum, eintritt",
        "eintrittsdatum, vertragsbeginn, mitgliedschaftsbeginn",
        "primer día, válido desde, válida desde, desde, inicio, fecha de inicio, alta",
        "fecha de alta, premier jour, début, date de début, début de validité, date d'entrée",
        "valable à partir du, valide à partir du, à partir du, valable du, valide du",
    ),
    Field.VALID_UNTIL: _keys(
        "account expiration date",
        "valid until, last day, until, valid to, valid till, valid through, valid thru, end, ends",
        "end date, date end, ends on, expiry, expires, expiration, expiry date, expiration date",
        "expire date, exp date, expires on, expires at, active until, leaving date",
        "termination date",
        _each("* end, * ends, * end date, * expiry, * expires", "membership, contract, access"),
        "letzter tag, gültig bis, bis, ende, enddatum, ablauf, ablaufdatum, läuft ab, austritt",
        "austrittsdatum, vertragsende, mitgliedschaftsende",
        "último día, válido hasta, válida hasta, hasta, fin, fecha de fin, fecha final",
        "caducidad, fecha de caducidad, vencimiento, fecha de vencimiento, vence, fecha de baja",
        "fecha de expiración, dernier jour, date de fin, fin de validité, date de fin de validité",
        "date d'expiration, expire le, échéance, date d'échéance, date de sortie, jusqu'au",
        "valable jusqu'au, valide jusqu'au",
    ),
    Field.STATUS: _keys(
        _each("* status", f"{_WHO}, {_WER}, account, employment, contract, vertrags"),
        "status, estado, estatus, situación, estado del socio, statut, état",
    ),
    Field.ACTIVE: _keys("active, is active, enabled, aktiv, activo, activa, actif"),
    Field.SUSPENDED: _keys(
        "suspended, is suspended, blocked, disabled, inactive, gesperrt, inaktiv",
        "suspendido, bloqueado, inactivo, suspendu, bloqué, inactif",
    ),
    Field.MANAGED_BY: _keys("palmgate source"),
}
_FIELDS = {name: field for field, names in _COLUMNS.items() for name in names}
# Of several columns for one field, these are taken. The others are asked about.
_OWN_NAMES = _keys(*Field)

_LIMITING = re.compile(
    r"\b(until|till|thru|through|ends?|ending|start\w*|from|begin\w*|paid|due|hold|left|leav\w+"
    r"|hours|doors?|zones?|bis|ab|hasta|desde|fin|inicio|baja|vence|estado|etat|debut|sortie)\b"
    r"|expir|valid|valab|activ|actif|statu|suspen|block|cancel|terminat|frozen|freeze|pause|banned"
    r"|barred|disabled|enabled|acces|allow|restrict|renew|overdue|arrears|group|grup"
    r"|ablauf|gu?e?ltig|ende\b|enddatum|aktiv|sperr|ku?e?ndig|austritt|zutritt|zugang|frist|ruhe"
    r"|berechtig|beginn|caduc|vencim|vigen|bloq|horario|puerta|jusqu|echeance|resili|horaire"
)
_HARMLESS = re.compile(
    r"birth|\bdob\b|geburt|nacim|naissance|marital|civil|familienstand|mail|newsletter|marketing"
    r"|blood|\blast (visit|login|activ|access|seen)|\bage group|altersgruppe"
)

_STATUSES = {
    Status.ACTIVE: _keys(
        "active, current, valid, enabled, ok, live, paid, trial, member, employed",
        "aktiv, gültig, laufend, bezahlt, mitglied",
        "activo, activa, vigente, alta, válido, al corriente, actif, valide, en cours, à jour",
    ),
    Status.SUSPENDED: _keys(
        "suspended, inactive, not active, cancelled, canceled, expired, lapsed, terminated, ended",
        "frozen, paused, on hold, blocked, banned, disabled, left, former, resigned, deceased",
        "deleted, archived, revoked, deactivated",
        "gesperrt, inaktiv, nicht aktiv, gekündigt, abgelaufen, ausgetreten, ausgeschieden",
        "beendet, ruhend, pausiert, storniert, verstorben, deaktiviert",
        _each("*o, *a", "suspendid, inactiv, cancelad, caducad, vencid, bloquead, congelad"),
        "baja, de baja, inactif",
        _each("*, *e", "suspendu, annulé, résilié, expiré, bloqué, radié, terminé, désactivé"),
    ),
}
_YES = frozenset(
    {"yes", "y", "true", "1", "x", "ja", "j", "wahr", "si", "verdadero", "oui", "vrai"}
)
_NO = frozenset({"no", "n", "false", "0", "nein", "falsch", "falso", "non", "faux"})
_NO_END = _keys(
    "never, unlimited, no expiry, ongoing, lifetime, nie, unbefristet, unbegrenzt",
    "nunca, indefinido, sin límite, jamais, illimité, indéterminée",
)


def usual_field(column: str) -> Field | None:
    name = key(column)
    field = _FIELDS.get(name)
    numbered = _FIELDS.get(name.rstrip("0123456789"))  # as in "Group 2" and "Apellido 1"
    return field or (numbered if numbered in (Field.GROUP, Field.LAST_NAME) else None)


def is_a_login(column: str) -> bool:
    """A directory's, which is the ID only if the list has no other."""
    return key(column) == key("sam account name")


def is_own_name(column: str) -> bool:
    return key(column) in _OWN_NAMES


def sounds_limiting(column: str) -> bool:
    return bool(_LIMITING.search(" ".join(words(column))))


def sounds_harmless(column: str) -> bool:
    return bool(_HARMLESS.search(" ".join(words(column))))


def usual_status(cell: str, field: Field) -> Status | None:
    """Yes and no mean something only under a heading such as "Active" or "Suspended"."""
    word = folded(cell)
    if field == Field.SUSPENDED and not word:
        return Status.ACTIVE
    if field != Field.STATUS and word in _YES | _NO:
        return Status.ACTIVE if (word in _YES) == (field == Field.ACTIVE) else Status.SUSPENDED
    name = key(re.sub(r"[][()]", " ", cell))  # "Active (frozen)" is not "Active"
    return next((status for status, names in _STATUSES.items() if name in names), None)


def means_no_end(cell: str) -> bool:
    return key(cell) in _NO_END
