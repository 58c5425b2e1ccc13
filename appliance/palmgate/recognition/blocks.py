"""Compare fields block by block, because skin stretches differently at each placement.

A field has the shape (parts, rows, columns, depth). Each part, such as one finger, shifts as a
whole, and each of its blocks may then slip a little further. Blocks compare by cosine.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from palmgate.vision.arrays import Floats


@dataclass(frozen=True)
class Layout:
    """All pairs are (rows, columns) of cells."""

    grid: tuple[int, int]
    block: tuple[int, int]
    shift: tuple[int, int]
    slip: tuple[int, int]

    @property
    def reach(self) -> tuple[int, int]:
        return self.shift[0] + self.slip[0], self.shift[1] + self.slip[1]

    def blocks(self, field: Floats) -> Floats:
        """The field at rest, as a prototype: unit vectors of shape (parts, blocks, cells)."""
        return self._cut(field, (0, 0))[:, :, 0, 0]

    def windows(self, field: Floats) -> "Windows":
        return Windows(self._cut(field, self.reach), self.slip)

    def _cut(self, field: Floats, reach: tuple[int, int]) -> Floats:
        for axis in (0, 1):  # center the grid, with room to shift
            size, have = self.grid[axis] * self.block[axis], field.shape[axis + 1]
            first = (have - size) // 2 - reach[axis]
            cells = np.arange(first, first + size + 2 * reach[axis])
            field = np.take(field, cells, axis=axis + 1, mode="clip")
        parts, _, _, depth = field.shape
        (rows, columns), (height, width) = self.grid, self.block
        moves = 2 * reach[0] + 1, 2 * reach[1] + 1
        view = sliding_window_view(field, (height, width, depth), axis=(1, 2, 3))[:, :, :, 0]
        view = sliding_window_view(view, moves, axis=(1, 2))[:, ::height, ::width]
        vectors = np.array(view.transpose(0, 1, 2, 6, 7, 3, 4, 5), np.float32, order="C")
        return normalized(vectors.reshape(parts, rows * columns, *moves, -1))


def normalized(vectors: Floats) -> Floats:
    """Scale each vector to unit length, in place."""
    vectors *= (np.einsum("...i,...i->...", vectors, vectors) + 1e-12)[..., None] ** -0.5
    return vectors


@dataclass(frozen=True)
class Windows:
    """A probe's blocks at every offset: (parts, blocks, row offsets, column offsets, cells)."""

    vectors: Floats
    slip: tuple[int, int]

    def similarity(self, prototypes: Floats) -> Floats:
        """The mean cosine at the best alignment, for each of a stack of prototypes."""
        by_shift = self._slipped(self._cosines(prototypes)).mean(axis=1)
        similarity: Floats = by_shift.max(axis=(1, 2)).mean(axis=0)
        return similarity

    def offsets(self, prototype: Floats) -> Floats:
        """The best (row, column) offset of each block, as indices: shape (parts, blocks, 2)."""
        cosines = self._cosines(prototype[None])
        by_shift = self._slipped(cosines)[..., 0].mean(axis=1)
        near = 2 * self.slip[0] + 1, 2 * self.slip[1] + 1
        offsets = []
        for part, shifts in zip(cosines[..., 0], by_shift, strict=True):
            row, column = np.unravel_index(shifts.argmax(), shifts.shape)
            local = part[:, row : row + near[0], column : column + near[1]].reshape(len(part), -1)
            slips = np.unravel_index(local.argmax(axis=1), near)
            offsets.append(np.column_stack([row + slips[0], column + slips[1]]))
        return np.array(offsets)

    def aligned(self, prototype: Floats) -> Floats:
        """The blocks that lie over the prototype's."""
        offsets = self.offsets(prototype)
        parts, blocks = np.indices(offsets.shape[:2])
        aligned: Floats = self.vectors[parts, blocks, offsets[..., 0], offsets[..., 1]]
        return aligned

    def _cosines(self, prototypes: Floats) -> Floats:
        parts, blocks, rows, columns, cells = self.vectors.shape
        # One matrix product per block covers every offset and prototype.
        flat = self.vectors.reshape(parts, blocks, -1, cells) @ prototypes.transpose(1, 2, 3, 0)
        return flat.reshape(parts, blocks, rows, columns, -1)

    def _slipped(self, cosines: Floats) -> Floats:
        for _ in range(2 * self.slip[0]):
            cosines = np.maximum(cosines[:, :, 1:], cosines[:, :, :-1])
        for _ in range(2 * self.slip[1]):
            cosines = np.maximum(cosines[:, :, :, 1:], cosines[:, :, :, :-1])
        return cosines
