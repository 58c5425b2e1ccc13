"""Turn the panel's LED and buzzer commands into what the screen shows and plays."""

import time

from osdp import BuzzerControlCode, TemporaryLEDControlCode, commands

from palmgate.service.site.panel import Beeps, Light, Panel

UNIT_MS = 100
ANSWER_WITHIN_S = 5.0


def follow_led(panel: Panel, command: commands.LED) -> None:
    now = time.monotonic()
    if command.permanent:
        panel.standing_light = _light(command.permanent, is_answer=False)
    if passing := command.temporary:
        is_set = passing.control_code is TemporaryLEDControlCode.Set
        light = _light(passing, is_answer=now - panel.passed_at < ANSWER_WITHIN_S)
        panel.passing_light = light, now + is_set * passing.timer_count * UNIT_MS / 1000


def follow_buzzer(panel: Panel, command: commands.Buzzer) -> None:
    number = panel.beeps.number + 1
    if command.control_code is BuzzerControlCode.DefaultTone and command.on_count:
        on_ms, off_ms = command.on_count * UNIT_MS, command.off_count * UNIT_MS
        panel.beeps = Beeps(number, on_ms, off_ms, command.rep_count or None)
    else:
        panel.beeps = Beeps(number)


def _light(
    given: commands.TemporaryLEDParams | commands.PermanentLEDParams, *, is_answer: bool
) -> Light:
    on, off = given.on_color.name.lower(), given.off_color.name.lower()
    on_ms, off_ms = given.on_count * UNIT_MS, given.off_count * UNIT_MS
    return Light(on if on_ms else off, off if off_ms else on, on_ms, off_ms, is_answer)
