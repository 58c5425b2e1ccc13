"""The index that stays in memory: enough of each hand to gate it and to shortlist it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from palmgate.recognition.blocks import normalized
from palmgate.recognition.channels import PALM_COARSE
from palmgate.recognition.geometry import GATE_LIMIT, Gate
from palmgate.recognition.probe import Probe
from palmgate.vision.arrays import Floats
from palmgate.vision.landmarks import Side

SHORTLIST = 16
OTHER_SIDE_DISTANCE = 5 * GATE_LIMIT  # a left hand is never a right one
# A signature is the coarse line field, smoothed and thinned so that it needs no block alignment.
SMOOTHING_CELLS = 1.3
THINNING_CELLS = 3
SHIFTS_CELLS = range(0, 13, 2)


@dataclass(frozen=True)
class IndexEntry:
    signature: Floats
    gate: Gate | None  # none for ready-cut palms
    side: Side | None


def signature(prototype: Floats) -> Floats:
    (rows, columns), (height, width) = PALM_COARSE.layout.grid, PALM_COARSE.layout.block
    blocks = prototype.reshape(rows, columns, height, width, -1)
    field = blocks.swapaxes(1, 2).reshape(rows * height, columns * width, -1)
    return _signatures(field, range(1), len(field)).ravel()


def _probe_signatures(probe: Probe) -> Floats:
    field, size = (
        probe.field(PALM_COARSE)[0],
        PALM_COARSE.layout.grid[0] * PALM_COARSE.layout.block[0],
    )
    margin = SHIFTS_CELLS[-1] // 2 - (len(field) - size) // 2
    return _signatures(np.pad(field, ((margin,) * 2, (margin,) * 2, (0, 0))), SHIFTS_CELLS, size)


def _signatures(field: Floats, shifts: range, size: int) -> Floats:
    smooth = cv2.GaussianBlur(field, (0, 0), SMOOTHING_CELLS)
    kept = [slice(shift + 1, shift + size, THINNING_CELLS) for shift in shifts]
    return normalized(
        np.array([smooth[rows, columns].ravel() for rows in kept for columns in kept])
    )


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
        rank = (self._signatures @ _probe_signatures(probe).T).max(axis=1)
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
