"""The people who come to the benchmark's door, as photo files."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from palmgate.evaluation.protocol import read_protocol
from palmgate.recognition.placements import MIN_PLACEMENTS
from palmgate_hardware.sim.hands import photograph

PHOTO_PX = (1600, 1200)
# With these, a generated photo takes about as long to decode as one of COEP's.
NOISE_LEVELS, JPEG_QUALITY = 4.0, 90
GENERATED_PROBES = 2


@dataclass(frozen=True)
class Visitor:
    id: str
    enrollment: list[Path]
    probes: list[Path]


def visitors_of_set(folder: Path) -> Iterator[Visitor]:
    """Those of an evaluation set who have photos for both, shuffled: a set's sittings differ."""
    files: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for sample in read_protocol(folder):
        files[sample.hand][sample.role].append(sample.file)
    for hand in random.Random(0).sample(list(files), len(files)):
        by_role = files[hand]
        if len(by_role["enroll"]) >= MIN_PLACEMENTS and by_role["probe"]:
            yield Visitor(hand, by_role["enroll"], by_role["probe"])


def generated_visitors(folder: Path) -> Iterator[Visitor]:
    for seed in count(1):
        files = [folder / f"{seed}-{n}.jpg" for n in range(MIN_PLACEMENTS + GENERATED_PROBES)]
        for placement, file in enumerate(files):
            frame = cv2.resize(photograph(seed, placement), PHOTO_PX, interpolation=cv2.INTER_CUBIC)
            noise = np.random.default_rng(placement).standard_normal(frame.shape, np.float32)
            noisy = cv2.convertScaleAbs(frame + NOISE_LEVELS * noise)
            cv2.imwrite(str(file), noisy, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        yield Visitor(f"{seed:03}", files[:MIN_PLACEMENTS], files[MIN_PLACEMENTS:])
