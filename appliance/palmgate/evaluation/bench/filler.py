"""Generated hands that fill a gallery in milliseconds each.

A few whole hands are drawn and trained. Each filler is one of them with a palm of its own, whose
prototypes are its line fields, untrained. They are stored as any other hand is, and with adapted
prototypes, as on a site that has been in use.
"""

from dataclasses import replace
from datetime import date
from functools import cache

import cv2
import numpy as np

from palmgate.access.details import Details
from palmgate.progress import Progress, map_parallel, silently
from palmgate.recognition.features.channels import PALM_CHANNELS, PALM_COARSE
from palmgate.recognition.features.signatures import signature
from palmgate.recognition.model import HandModel, train
from palmgate.recognition.pipeline import acquire
from palmgate.recognition.placements import MIN_PLACEMENTS
from palmgate.service.hands.enrollment import add_hand
from palmgate.service.people.editor import Editor
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.vision.hand import PALM_AREA, PALM_PX, Hand, Patches
from palmgate_hardware.sim.hands import photograph
from palmgate_hardware.sim.palms import palm_creases

SHAPE_SEEDS = range(1001, 1009)
CONSENT_TEXT = "A generated hand."
BATCH = 100


def filler(number: int) -> tuple[HandModel, list[Hand]]:
    model, shapes = _whole_hand(SHAPE_SEEDS[number % len(SHAPE_SEEDS)])
    creases, rng = palm_creases(number, PALM_PX), np.random.default_rng(number)
    placements = []
    for hand in shapes:
        image, noise = hand.image.copy(), rng.standard_normal(creases.shape, np.float32)
        image[PALM_AREA] = cv2.convertScaleAbs(cv2.blur(hand.palm, (31, 31)) * creases + noise)
        placements.append(Hand(image, hand.shape))
    palm = Patches(placements[0].palm, ())
    prototypes = {**model.prototypes, **{each.name: each.blocks(palm) for each in PALM_CHANNELS}}
    entry = replace(model.entry, signature=signature(prototypes[PALM_COARSE.name]))
    return HandModel(prototypes, model.rule, entry), placements


def fill(site: Site, numbers: range, progress: Progress) -> None:
    batches = [numbers[first : first + BATCH] for first in range(0, len(numbers), BATCH)]
    for batch in progress(batches, len(batches), "Generating hands"):
        made, entries = map_parallel(filler, batch, silently, ""), {}
        with site.journal.transaction() as change:
            editor = Editor(site, change, "bench")
            for number, (model, placements) in zip(batch, made, strict=True):
                person, _ = editor.add(f"generated-{number:05}", Details())
                key = add_hand(site, change, person, placements, model, CONSENT_TEXT)
                learned = {each.name: model.prototypes[each.name] for each in PALM_CHANNELS}
                stored = change.hand(key)
                site.state.templates.save_adapted(stored, learned, date.min)
                change.happenings.append(site.journal.entry(Event.ENROLLED, "bench", person))
                entries[key] = model.entry
        site.hands.update(entries, [])


@cache
def _whole_hand(seed: int) -> tuple[HandModel, list[Hand]]:
    placements = [acquire(photograph(seed, placement)) for placement in range(MIN_PLACEMENTS)]
    return train(placements), placements
