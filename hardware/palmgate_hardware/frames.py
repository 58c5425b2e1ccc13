"""The type of a camera frame: rows, columns, and blue, green and red bytes."""

from typing import Any

from numpy.typing import NDArray

Frame = NDArray[Any]
