"""The index that stays in memory: enough of each hand to gate it and to shortlist it.

A search narrows twice: every hand by its sketch, then the best of those by signature and gate.
A wide search tries the sketches at many poses instead, for a palm that was located poorly.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from palmgate.recognition.blocks import normalized, quantized
from palmgate.recognition.geometry import FEATURE_COUNT, GATE_LIMIT, Gate
from palmgate.recognition.probe import Probe
from palmgate.recognition.signatures import SIGNATURE_LENGTH, coarser, sketches
from palmgate.recognition.view import View
from palmgate.vision.arrays import Floats
from palmgate.vision.landmarks import Side

LONGLIST = 500
SHORTLIST = 16
WIDE_COMPARISONS = 1_500_000  # of sketches: the more hands there are, the fewer poses each gets
WIDE_LONGLIST = 150  # which then get every pose
WIDE_SHORTLIST = 20
OTHER_SIDE_DISTANCE = 5 * GATE_LIMIT  # a left hand is never a right one
_ROW = np.dtype(
    [
        ("signature", np.int8, SIGNATURE_LENGTH),
        ("mean", float, FEATURE_COUNT),
        ("variance", float, FEATURE_COUNT),
    ]
)
_NO_GATE = Gate(np.zeros(FEATURE_COUNT), np.ones(FEATURE_COUNT))


@dataclass(frozen=True)
class IndexEntry:
    signature: Floats  # of any length: only its direction counts
    gate: Gate | None  # none for ready-cut palms
    side: Side | None


class Index:
    """It never changes, so a search needs no lock."""

    def __init__(self, keys: list[str], rows: Floats, sketched: Floats, is_left: Floats) -> None:
        self.keys = keys  # in the order of enrollment
        self._positions = {key: position for position, key in enumerate(keys)}
        self._rows, self._sketches, self._is_left = rows, sketched, is_left

    @classmethod
    def of(cls, entries: Iterable[tuple[str, IndexEntry]]) -> "Index":
        listed = list(entries)
        signatures = np.array([entry.signature for _, entry in listed], np.float32)
        signatures = signatures.reshape(-1, SIGNATURE_LENGTH)
        rows = np.empty(len(listed), _ROW)
        rows["signature"] = quantized(signatures)
        for name in ("mean", "variance"):
            values = [getattr(entry.gate or _NO_GATE, name) for _, entry in listed]
            rows[name] = np.reshape(values, (-1, FEATURE_COUNT))
        is_left = np.array([entry.side is Side.LEFT for _, entry in listed], bool)
        return cls([key for key, _ in listed], rows, sketches(signatures), is_left)

    @classmethod
    def joined(cls, parts: Sequence["Index"]) -> "Index":
        columns = zip(*((part._rows, part._sketches, part._is_left) for part in parts), strict=True)
        return cls([key for part in parts for key in part.keys], *map(np.concatenate, columns))

    def without(self, keys: Collection[str]) -> "Index":
        kept = np.ones(len(self.keys), bool)
        kept[self._positions_of([key for key in keys if key in self])] = False
        if kept.all():
            return self
        columns = self._rows[kept], self._sketches[kept], self._is_left[kept]
        return Index(list(compress(self.keys, kept)), *columns)

    def __contains__(self, key: str) -> bool:
        return key in self._positions

    def gate_distances(self, probe: Probe, keys: Sequence[str]) -> Floats:
        return self._gate_distances(probe, self._positions_of(keys))

    def resemblance(self, view: View, keys: Sequence[str]) -> Floats:
        return self._resemblance(view, self._positions_of(keys))

    def shortlist(self, probe: Probe, without: Collection[str] = ()) -> list[str]:
        """The hands that most resemble the probe, those that pass the gate first."""
        positions = np.delete(np.arange(len(self.keys)), self._positions_of(without))
        if len(positions) > LONGLIST:
            rough = (sketches(coarser(probe.view.signatures)) @ self._sketches.T).max(axis=0)
            rough -= 2 * self._is_other_side(probe)
            positions = positions[np.argpartition(-rough[positions], LONGLIST)[:LONGLIST]]
        rank = self._resemblance(probe.view, positions)
        rank -= 2 * (self._gate_distances(probe, positions) > GATE_LIMIT)
        return [self.keys[position] for position in positions[np.argsort(-rank)[:SHORTLIST]]]

    def wide_shortlist(self, probe: Probe, without: Collection[str] = ()) -> list[str]:
        """The hands that pass the gate and most resemble the probe at any pose."""
        positions = np.delete(np.arange(len(self.keys)), self._positions_of(without))
        positions = positions[~self._is_other_side(probe)[positions]]
        poses = probe.surround.sketches
        if len(positions) * len(poses) > WIDE_COMPARISONS:
            likeliest = poses[: WIDE_COMPARISONS // len(positions)]
            positions = self._likest(likeliest, positions, WIDE_LONGLIST)
        positions = positions[self._gate_distances(probe, positions) <= GATE_LIMIT]
        return [self.keys[position] for position in self._likest(poses, positions, WIDE_SHORTLIST)]

    def _likest(self, poses: Floats, positions: Floats, count: int) -> Floats:
        resemblance = (poses @ self._sketches[positions].T).max(axis=0)
        likest: Floats = positions[np.argsort(-resemblance)[:count]]
        return likest

    def _positions_of(self, keys: Collection[str]) -> Floats:
        return np.array([self._positions[key] for key in keys], int)

    def _resemblance(self, view: View, positions: Floats) -> Floats:
        signatures = self._rows["signature"][positions].astype(np.float32)
        return view.resemblance(normalized(signatures))

    def _is_other_side(self, probe: Probe) -> Floats:
        shape = probe.hand.shape
        is_other: Floats = self._is_left != (shape is not None and shape.side is Side.LEFT)
        return is_other

    def _gate_distances(self, probe: Probe, positions: Floats) -> Floats:
        if probe.geometry is None or not len(positions):
            return np.zeros(len(positions))
        gate = Gate(self._rows["mean"][positions], self._rows["variance"][positions])
        is_other_side = self._is_other_side(probe)[positions]
        return np.where(is_other_side, OTHER_SIDE_DISTANCE, gate.distance(probe.geometry))
