"""A hand that is being recognized, with everything computed about it so far."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from palmgate.recognition.blocks import Windows
from palmgate.recognition.channels import PALM_COARSE, PALM_FIELDS, Channel, channels_for
from palmgate.recognition.geometry import measure
from palmgate.recognition.no_set import generated_signatures
from palmgate.recognition.signatures import shifted_signatures
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Hand, Patches
from palmgate.vision.quality import softness

BATCH = 32  # prototypes at a time, which fit the processor's cache
Name = TypeVar("Name", bound=Hashable)


class Probe:
    def __init__(self, hand: Hand) -> None:
        self.hand = hand
        self._fields: dict[str, Floats] = {}
        self._windows: dict[str, Windows] = {}
        self._similarities: dict[str, dict[Hashable, float]] = defaultdict(dict)

    @cached_property
    def patches(self) -> Patches:
        return self.hand.patches()

    @property
    def channels(self) -> tuple[Channel, ...]:
        return channels_for(self.patches)

    @cached_property
    def softness(self) -> float:
        return softness(self.hand)

    @cached_property
    def geometry(self) -> Floats | None:
        return measure(self.hand.shape) if self.hand.shape else None

    @cached_property
    def signatures(self) -> Floats:
        return shifted_signatures(self.field(PALM_COARSE)[0])

    @cached_property
    def generated_resemblance(self) -> Floats:
        return self.resemblance(generated_signatures())

    def resemblance(self, signatures: Floats) -> Floats:
        best: Floats = (self.signatures @ signatures.T).max(axis=0)
        return best

    def field(self, channel: Channel) -> Floats:
        if channel.name not in self._fields:
            patches = Patches(self.hand.palm, ()) if channel in PALM_FIELDS else self.patches
            self._fields[channel.name] = channel.field(patches)
        return self._fields[channel.name]

    def windows(self, channel: Channel) -> Windows:
        if channel.name not in self._windows:
            self._windows[channel.name] = channel.layout.windows(self.field(channel))
        return self._windows[channel.name]

    def similarities(
        self, channel: Channel, names: Sequence[Name], prototype_of: Callable[[Name], Floats]
    ) -> Floats:
        """Ask for all at once: one product for many prototypes costs little more than for one."""
        known = self._similarities[channel.name]
        missing = [name for name in dict.fromkeys(names) if name not in known]
        for first in range(0, len(missing), BATCH):
            new = missing[first : first + BATCH]
            found = self.windows(channel).similarity(np.array([prototype_of(name) for name in new]))
            known.update(zip(new, found.tolist(), strict=True))
        return np.array([known[name] for name in names])
