"""The model's steps, taken on a real kiosk, and the question who gets in, put to it."""

import shutil
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date
from typing import NamedTuple

from hub.sites import Node
from palmgate.access.details import Details
from palmgate.access.policy import refusals
from palmgate.access.schedule import is_open
from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate.service.hub import commanding
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.people import groups, holidays, passes, people, removal
from palmgate.service.people.importing import ImportOptions, import_file
from palmgate.service.upkeep import backup, ledger_copies, restoring
from palmgate.service.upkeep.configuring import change_settings
from palmgate.service.upkeep.giving_back import Wishes
from palmgate.service.upkeep.strict_settings import enter_settings
from palmgate.settings import load_settings
from reference.rules import EVER, LET_IN_BY_MODE, NEVER, RefusedError
from reference.showing import shown_world
from support import back_up, open_site, simulated_door

ADMIN, PASSPHRASE = "cli:root", "passphrase"
SETTINGS = '[site]\ntime_zone = "UTC"\n[door]\nmode = "hand"\n'
_FIELDS = {"first": "valid_from", "last": "valid_until", "no_hand": "no_hand_until"}
_COLUMNS = _FIELDS | {"groups": "group", "cards": "card"}


class Told(NamedTuple):
    """What a restore or a recovery said."""

    knows_withdrawals: bool
    given_back: list


class Kiosk(Node):
    def __init__(self, folder, clock, pins):
        """`pins` has the PIN of each pass, by the model's name for it."""
        super().__init__(folder, clock)
        self.pins, self.stick = pins, folder.with_name(f"{folder.name} stick")
        self.stick.mkdir()
        with closing(open_site(folder, clock)) as site:
            site.settings_file.write_text(SETTINGS)

    def open(self, door=None):
        loops = super().open(door)
        self.site.settings = load_settings(self.site.settings_file)
        enter_settings(self.site)
        ledger_copies.copy_ledger(self.site)
        return loops

    def start(self):
        self.open(simulated_door())
        self.entrance = Entrance(self.site)

    def close(self):
        self.stop()

    def take(self, step, given):
        try:
            getattr(self, step)(**given)
        except PalmgateError as error:
            raise RefusedError(error) from error
        self.catch_up()

    def catch_up(self):
        ledger_copies.copy_news(self.site)

    # Who gets in

    def access(self, cards, times):
        """For now the entrance is asked, and for the later times the function that decides."""
        site, now, found = self.site, self.site.circumstances(), {}
        holders = {card: holder for card in cards if (holder := self._holder(card))}
        for time in times:
            at = time.replace(tzinfo=UTC)
            then = replace(now, moment=replace(now.moment, wall=at, earliest=at))
            for card, person in holders.items():
                if not refusals(person, then, with_hand=False, credential=person.credential(card)):
                    found[card, now.door.name, time] = _model_id(person)
            if is_open(site.settings.door.open_hours, at, now.holidays) and not now.lockdown:
                found["open hours", now.door.name, time] = None
        for card in cards:
            # Neither use up a pass, nor pause all passes by a run of wrong PINs.
            if holders[card].uses is None if card in holders else card not in self.pins:
                is_admitted = (card, now.door.name, times[0]) in found
                assert self.admits(card) == is_admitted, f"the entrance differs about {card}"
        if not (site.link or now.lockdown):
            lax = [] if site.settings.liveness.enforce else ["photo of a hand"]
            for means in (*LET_IN_BY_MODE[site.mode], *lax):
                found[means, now.door.name, times[0]] = None
        return found

    def admits(self, card):
        if card in self.pins:
            attempt = self.entrance.present_typed(None, self.pins[card])
        else:
            attempt = self.entrance.present_card(card)
        self.entrance.cancel()
        assert attempt.outcome != "error", attempt.reason
        return attempt.outcome == "accept"

    def come_in(self, card, door):
        if not self.admits(card):
            raise RefusedError

    def shown(self):
        return shown_world(self.site)

    def _holder(self, card):
        state = self.site.state
        if card not in self.pins:
            return state.entrants.find("card", card)
        digests = state.secrets.pass_digests(self.pins[card])
        return next(filter(None, (state.entrants.find("pass_digest", d) for d in digests)), None)

    def _id(self, who):
        return next(each.id for each in self.site.state.roster.everyone() if _model_id(each) == who)

    # The office

    def add(self, who, **details):
        people.add_person(self.site, who, _details(details), ADMIN)

    def edit(self, who, **details):
        people.edit_person(self.site, self._id(who), _details(details), ADMIN)

    def remove(self, who):
        removal.remove_person(self.site, self._id(who), ADMIN)

    def rename(self, who, to):
        people.rename_person(self.site, who, to, ADMIN)

    def issue_pass(self, last, **more):
        issued = passes.issue_pass(self.site, passes.WantedPass(valid_until=last, **more), ADMIN)
        if issued.pin:
            self.pins[f"PIN of {more['name']}"] = issued.pin

    def set_group(self, group, hours, door="*", yes=False):
        change = groups.GroupChange(hours=[hours] if hours else [], at=[door])
        groups.set_group(self.site, group, change, ADMIN, yes, names_hours=hours is not None)

    def close_group(self, group):
        groups.set_group(self.site, group, groups.GroupChange(doors={}), ADMIN)

    def remove_group(self, group):
        groups.remove_group(self.site, group, ADMIN)

    def move_members(self, group, to):
        groups.move_members(self.site, group, to, ADMIN)

    def set_default(self, group):
        groups.set_default_group(self.site, group, ADMIN)

    def set_holiday(self, day, on, yes):
        if on:
            holidays.add_holiday(self.site, day, "", ADMIN, yes)
        else:
            holidays.remove_holiday(self.site, day, ADMIN, yes)

    def change_setting(self, name, value):
        value = [value] * bool(value) if name == "door.open_hours" else value
        change_settings(self.site, {name: value}, ADMIN, confirmed=True)

    def set_lockdown(self, door, on):
        commanding.set_lockdown(self.site, door if self.site.hub else None, on, "", ADMIN)

    def wait(self, hours):
        self.clock.advance(hours=hours)

    def import_list(self, rows, yes=False, **options):
        wishes = ImportOptions(confirmed=yes, **options)
        if refusal := import_file(self.site, as_csv(rows), "list.csv", wishes, ADMIN).refusal:
            raise RefusedError(refusal.error)

    # Copies

    def back_up(self, automatic):
        """To the stick. Returns the file."""
        older = set(self.stick.glob("*.backup"))
        if not automatic:
            ledger_copies.remember_folder(self.site, self.stick)
            back_up(self.site, self.stick / f"{len(older)}.backup", PASSPHRASE)
        elif backup.backup_status(self.site).due:
            backup.back_up_if_due(self.site)
        else:
            backup.plan_backups(self.site, self.stick, PASSPHRASE, ADMIN)
        self.catch_up()
        (file,) = set(self.stick.glob("*.backup")) - older
        return file

    def snapshot(self):
        self.site.journal.flush()
        self.site.state.snapshots.take("daily")

    def suffer(self, mishaps):
        """Stop, and lose the "machine", "database", "ledger" or "ledger on the stick"."""
        self.stop()
        for file in self.stick.glob("*.ledger") if "ledger on the stick" in mishaps else ():
            file.unlink()
        if "machine" in mishaps:
            shutil.rmtree(self.folder)
            self.folder.mkdir()
        for mishap, name in (("database", "palmgate.db"), ("ledger", "ledger.txt")):
            if mishap in mishaps:
                (self.folder / name).write_bytes(b"\xff" * 4096)

    def restore(self, file, yes, as_it_was=False):
        """Without a file it recovers the snapshot. Returns None if it asks for a yes."""
        try:
            if file:
                wishes = Wishes(as_it_was=as_it_was, confirmed=yes)
                said = restoring.restore_backup(self.folder, file, PASSPHRASE, ADMIN, wishes)
            else:
                _, said = restoring.recover_snapshot(self.folder, ADMIN, confirmed=yes)
        except UnconfirmedError:
            return None
        return Told(said.knows_withdrawals, said.given_back)


def as_csv(rows):
    def cell(value):
        if isinstance(value, date):
            return str(_limit(value) or "")
        return value if isinstance(value, str) else "|".join(value)

    lines = [[_COLUMNS.get(key, key) for key in rows[0]], *(row.values() for row in rows)]
    return "".join(",".join(map(cell, line)) + "\n" for line in lines).encode()


def _model_id(person):
    """A visitor's ID is random, so the model goes by their name."""
    return person.name if person.is_visitor else person.id


def _limit(day):
    return None if day in (EVER, NEVER) else day


def _details(given):
    values = {_FIELDS.get(key, key): value for key, value in given.items() if key != "span"}
    for field in values.keys() & {"valid_from", "valid_until"}:
        values[field] = _limit(values[field])
    if values.get("no_hand_until") == EVER:
        values["no_hand_until"] = None
    if span := given.get("span"):
        values["groups_from"], values["groups_until"] = map(_limit, span)
    return Details(**values)
