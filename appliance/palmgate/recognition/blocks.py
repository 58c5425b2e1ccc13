"""Compare fields block by block, because skin stretches differently at each placement.

A field has the shape (parts, rows, columns, depth). Each part, such as one finger, shifts as a
whole, and each of its blocks may then slip a little further. Blocks compare by cosine.
"""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import iadd

import numpy as np
from numpy.lib.stride_tricks import as_strided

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
        (rows, columns), height = self.grid, self.block[0]
        cut = self._centered(field, (0, 0)).reshape(len(field), rows, height, columns, -1)
        return normalized(cut.swapaxes(2, 3).reshape(len(field), rows * columns, -1).copy())

    def windows(self, field: Floats) -> "Windows":
        return Windows(self, self._centered(field, self.reach))

    def _centered(self, field: Floats, reach: tuple[int, int]) -> Floats:
        """The cells under the grid, with room to shift."""
        for axis in (0, 1):
            size, have = self.grid[axis] * self.block[axis], field.shape[axis + 1]
            first = (have - size) // 2 - reach[axis]
            cells = np.arange(first, first + size + 2 * reach[axis])
            field = np.take(field, cells, axis=axis + 1, mode="clip")
        return field.astype(np.float32, copy=False)


def normalized(vectors: Floats) -> Floats:
    """Scale each vector to unit length, in place."""
    vectors *= (np.einsum("...i,...i->...", vectors, vectors) + 1e-12)[..., None] ** -0.5
    return vectors


def quantized(vectors: Floats, levels: int = 127) -> Floats:
    """Only directions matter, and a byte a value keeps their cosines to four places."""
    peaks = np.abs(vectors).max(axis=-1, keepdims=True) + 1e-12
    rounded: Floats = np.rint(vectors * (levels / peaks))
    return rounded.astype(np.int8)


class Windows:
    """A probe's blocks at every offset. They overlap, and are never all copied out."""

    def __init__(self, layout: Layout, field: Floats) -> None:
        self._layout, self._field, self.slip = layout, field, layout.slip
        self._moves = 2 * layout.reach[0] + 1, 2 * layout.reach[1] + 1
        # A block's lines that share a product: with few prototypes, one is too thin for BLAS.
        self._band = 1 if layout.block[0] % 2 else 2
        # Shape (parts, grid rows, grid columns, row offsets, column offsets, height, width, depth).
        self._view = self._at_every_offset(field, layout.block)
        energy = np.einsum("prcd,prcd->prc", field, field)
        down, across = (_sums(energy.shape[axis + 1], layout.block[axis]) for axis in (0, 1))
        scales = (down @ energy @ across.T + np.float32(1e-12)) ** -0.5
        by_offset = self._at_every_offset(scales[..., None], (1, 1))
        self._scales = by_offset.reshape(len(field), -1, *self._moves, 1)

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
        rows, columns = np.divmod(blocks, self._layout.grid[1])
        cells = self._view[parts, rows, columns, offsets[..., 0], offsets[..., 1]]
        return normalized(cells.reshape(prototype.shape))

    def _at_every_offset(self, cells: Floats, size: tuple[int, int]) -> Floats:
        part, row, column, value = cells.strides
        height, width = self._layout.block
        shape = len(cells), *self._layout.grid, *self._moves, *size, cells.shape[-1]
        strides = part, height * row, width * column, row, column, row, column, value
        return as_strided(cells, shape, strides, writeable=False)

    def _cosines(self, prototypes: Floats) -> Floats:
        """Shape (parts, blocks, row offsets, column offsets, prototypes)."""
        count, parts, blocks, _ = prototypes.shape
        bands, moves = self._bands, self._moves[0] * self._moves[1]
        lines = prototypes.reshape(count, parts, *self._layout.grid, len(bands), self._band, -1)
        by_band = lines.transpose(4, 1, 2, 3, 5, 0, 6).reshape(
            *bands.shape[:4], -1, bands.shape[-1]
        )
        # One matrix product for each band of a block covers every offset and prototype.
        products = reduce(iadd, map(np.matmul, bands, by_band.swapaxes(-1, -2)))
        by_line = products.reshape(parts, blocks, -1, self._band, count)
        # A band's next line lies one row of offsets further on.
        aligned = (by_line[:, :, n * self._moves[1] :, n][:, :, :moves] for n in range(self._band))
        cosines: Floats = reduce(np.add, aligned).reshape(parts, blocks, *self._moves, count)
        cosines *= self._scales
        return cosines

    @cached_property
    def _bands(self) -> Floats:
        """Shape (a block's bands, parts, grid rows, grid columns, offsets, a line's values)."""
        (rows, columns), (height, width) = self._layout.grid, self._layout.block
        parts, length, _, depth = self._field.shape
        part, row, column, value = self._field.strides
        shape = parts, columns, length, self._moves[1], width * depth
        strips = as_strided(self._field, shape, (part, width * column, row, column, value)).copy()
        part, strip, row, offset, value = strips.strides
        offsets = (self._moves[0] + self._band - 1) * self._moves[1]
        return as_strided(
            strips,
            (height // self._band, parts, rows, columns, offsets, width * depth),
            (self._band * row, part, height * row, strip, offset, value),
            writeable=False,
        )

    def _slipped(self, cosines: Floats) -> Floats:
        for _ in range(2 * self.slip[0]):
            cosines = np.maximum(cosines[:, :, 1:], cosines[:, :, :-1])
        for _ in range(2 * self.slip[1]):
            cosines = np.maximum(cosines[:, :, :, 1:], cosines[:, :, :, :-1])
        return cosines


@cache
def _sums(size: int, run: int) -> Floats:
    """The matrix that sums each run of neighbors."""
    count = size - run + 1
    sums: Floats = np.tri(count, size, run - 1, "f") - np.tri(count, size, -1, "f")
    return sums
