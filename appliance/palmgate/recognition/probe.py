"""A hand that is being recognized, with everything computed about it so far."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from palmgate.recognition.blocks import Windows
from palmgate.recognition.channels import Channel, channels_for
from palmgate.recognition.geometry import measure
from palmgate.recognition.no_set import generated_prototypes
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Hand
from palmgate.vision.quality import softness


class Probe:
    def __init__(self, hand: Hand) -> None:
        self.hand = hand
        self.patches = hand.patches()
        self.channels = channels_for(self.patches)
        self.softness = softness(hand.palm)
        self._fields: dict[str, Floats] = {}
        self._windows: dict[str, Windows] = {}
        self._generated: dict[str, Floats] = {}
        self._enrolled: dict[str, dict[str, float]] = defaultdict(dict)

    @cached_property
    def geometry(self) -> Floats | None:
        return measure(self.hand.shape) if self.hand.shape else None

    def field(self, channel: Channel) -> Floats:
        if channel.name not in self._fields:
            self._fields[channel.name] = channel.field(self.patches)
        return self._fields[channel.name]

    def windows(self, channel: Channel) -> Windows:
        if channel.name not in self._windows:
            self._windows[channel.name] = channel.layout.windows(self.field(channel))
        return self._windows[channel.name]

    def generated_similarities(self, channel: Channel) -> Floats:
        if channel.name not in self._generated:
            prototypes = generated_prototypes(channel, bool(self.patches.fingers))
            self._generated[channel.name] = self.windows(channel).similarity(prototypes)
        return self._generated[channel.name]

    def similarities(
        self, channel: Channel, keys: Sequence[str], prototype_of: Callable[[str], Floats]
    ) -> Floats:
        known = self._enrolled[channel.name]
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            found = self.windows(channel).similarity(np.array([prototype_of(key) for key in new]))
            known.update(zip(new, found.tolist(), strict=True))
        return np.array([known[key] for key in keys])
