"""The index that stays in memory: enough of each hand to gate it and to shortlist it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from palmgate.recognition.blocks import normalized
from palmgate.recognition.channels import PALM_MEDIUM
from palmgate.recognition.geometry import GATE_LIMIT, Gate
from palmgate.recognition.line_field import ORIENTATIONS
from palmgate.recognition.probe import Probe
from palmgate.vision.arrays import Floats
from palmgate.vision.landmarks import Side

SHORTLIST = 12
POOL_CELLS = 2
OTHER_SIDE_DISTANCE = 5 * GATE_LIMIT  # a left hand is never a right one
SHIFT_STEP = 2  # in cells, between the probe shifts that are tried


@dataclass(frozen=True)
class IndexEntry:
    signature: Floats
    gate: Gate | None  # none for ready-cut palms
    side: Side | None


def signature(blocks: Floats) -> Floats:
    """A palm's blocks, pooled into one short unit vector for each item of the first axis."""
    rows, columns = (side // POOL_CELLS for side in PALM_MEDIUM.layout.block)
    cells = blocks.reshape(len(blocks), -1, rows, POOL_CELLS, columns, POOL_CELLS, ORIENTATIONS)
    return normalized(cells.sum(axis=(3, 5)).reshape(len(blocks), -1))


class Index:
    def __init__(self, entries: Mapping[str, IndexEntry]) -> None:
        """`entries` are by the hand's key, in the order of enrollment."""
        self.entries = entries
        self.keys = list(entries)
        self._positions = {key: position for position, key in enumerate(entries)}
        self._signatures = np.array([entry.signature for entry in entries.values()])
        self._sides = np.array([str(entry.side) for entry in entries.values()])
        gates = [entry.gate for entry in entries.values() if entry.gate]
        self._gate = Gate(np.array([g.mean for g in gates]), np.array([g.variance for g in gates]))

    def gate_distances(self, probe: Probe, keys: Sequence[str]) -> Floats:
        return self._gate_distances(probe, self._positions_of(keys))

    def shortlist(self, probe: Probe, without: Collection[str] = ()) -> list[str]:
        """The hands that most resemble the probe, those that pass the gate first."""
        if not self.keys:
            return []
        shifted = probe.windows(PALM_MEDIUM).vectors[0, :, ::SHIFT_STEP, ::SHIFT_STEP]
        probes = signature(np.moveaxis(shifted, 0, 2).reshape(-1, len(shifted), shifted.shape[-1]))
        rank = (self._signatures @ probes.T).max(axis=1)
        rank -= 2 * (self._gate_distances(probe, np.arange(len(rank))) > GATE_LIMIT)
        rank[self._positions_of(without)] = -np.inf
        best = np.argsort(-rank)[: min(SHORTLIST, len(rank) - len(without))]
        return [self.keys[position] for position in best]

    def _positions_of(self, keys: Collection[str]) -> Floats:
        return np.array([self._positions[key] for key in keys], int)

    def _gate_distances(self, probe: Probe, positions: Floats) -> Floats:
        if probe.hand.shape is None or probe.geometry is None or not len(positions):
            return np.zeros(len(positions))
        gate = Gate(self._gate.mean[positions], self._gate.variance[positions])
        same_side = self._sides[positions] == probe.hand.shape.side
        return np.where(same_side, gate.distance(probe.geometry), OTHER_SIDE_DISTANCE)
