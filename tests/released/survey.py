"""The questions about access that every release is asked. Only the given `Kiosk` knows palmgate."""

import json
import shutil
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from zoneinfo import ZoneInfo

STATES = Path(__file__).parent / "states"
PASSPHRASE = "passphrase"
AS_LEFT, IN_PLACE, FRESH = "as it was left", "restored in place", "restored in a fresh folder"

ZONE = ZoneInfo("Europe/Berlin")
# The week has two holidays, and summer time begins on its Sunday.
MONDAY = datetime(2027, 3, 22, tzinfo=ZONE).astimezone(UTC)
HALF_HOUR = timedelta(minutes=30)
WEEK = [MONDAY + number * HALF_HOUR for number in range(7 * 48)]
TUESDAY_MORNING = datetime(2027, 3, 23, 10, tzinfo=ZONE).astimezone(UTC)


def read_record(name):
    return json.loads((STATES / f"{name}.json").read_text())


def survey(kiosk_class, name, history, issued, parent):
    """Unpack a state or restore its backup under `parent`, and ask it everything."""
    folder = parent / "state"
    if history != FRESH:
        shutil.unpack_archive(STATES / f"{name}.zip", folder)
    if history != AS_LEFT:
        kiosk_class.restore(folder, STATES / f"{name}.backup", PASSPHRASE)
    with closing(kiosk_class(folder)) as kiosk:
        people = defaultdict(dict, kiosk.people())
        for person_id, question, answer in (*_credentials(kiosk, issued), *_hours(kiosk)):
            people[person_id][question] = answer
        return {"this door": kiosk.door, "doors": kiosk.doors(), "people": dict(people)}


def _credentials(kiosk, issued):
    """Try every card and PIN that was ever issued, also those that were taken away."""
    kiosk.set_time(TUESDAY_MORNING)
    for card in issued["cards"]:
        if holder := kiosk.card_holder(card):
            yield holder, f"card {card}", "opens" if kiosk.card_opens(card) else "is known"
    for pin in issued["passes"]:
        if holder := kiosk.pass_holder(pin):
            yield holder, f"pass {pin}", "is known"
    for person_id in sorted(kiosk.people().keys() & issued["PINs"].keys()):
        for pin in issued["PINs"][person_id]:
            yield person_id, f"PIN {pin}", kiosk.pin_kind(person_id, pin)


def _hours(kiosk):
    everyone = kiosk.people()
    # Each question has its door, whether a hand is shown, and whether the hub has long been away.
    questions = {f"at {door}": (door, True, False) for door in kiosk.doors()}
    questions["without a hand"] = kiosk.door, False, False
    if kiosk.has_a_hub:
        questions["offline"] = kiosk.door, True, True
    for question, (door, with_hand, offline) in questions.items():
        week = []
        for moment in WEEK:
            kiosk.set_time(moment, offline=offline)
            week.append(kiosk.admitted(door, with_hand=with_hand))
        for person_id in everyone:
            yield person_id, question, _spans([person_id in admitted for admitted in week])
    kiosk.set_time(TUESDAY_MORNING)
    kiosk.lose_the_time()
    admitted = kiosk.admitted(kiosk.door, with_hand=True)
    for person_id in everyone:
        yield person_id, "with an untrusted clock", person_id in admitted


def _spans(answers):
    """A week's answers in words, such as `22 Mon 08:00 to 22 Mon 18:00`, with nothing lost."""
    if len(set(answers)) == 1:
        return "always" if answers[0] else "never"
    spans, start = [], MONDAY
    for is_admitted, run in groupby(answers):
        end = start + len(list(run)) * HALF_HOUR
        if is_admitted:
            spans.append(" to ".join(f"{at.astimezone(ZONE):%d %a %H:%M}" for at in (start, end)))
        start = end
    return ", ".join(spans)
