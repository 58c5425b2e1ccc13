"""The one place where image files become frames."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pi_heif
from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from palmgate.errors import PalmgateError
from palmgate.vision.arrays import Image

BAD_PHOTO = "bad_photo"  # the code in results
MAX_PIXELS = 64_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "HEIF")
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif")
_TOO_LARGE = f"the image is over the limit of {MAX_PIXELS // 1_000_000} megapixels"

pi_heif.register_heif_opener()  # HEIC, which phones write


class PhotoError(PalmgateError):
    """A file cannot be read as a photo."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.name = name
        self.cause = cause

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return PhotoError, (self.name, self.cause)  # to come back from a worker process


def read_photo(path: Path) -> Image:
    """An upright 8-bit BGR frame."""
    try:
        with path.open("rb") as file:
            return _decode(file, str(path))
    except OSError as error:
        raise PhotoError(str(path), (error.strerror or str(error)).lower()) from error


def decode_photo(data: bytes, name: str) -> Image:
    return _decode(io.BytesIO(data), name)


def _decode(file: BinaryIO, name: str) -> Image:
    if not file.read(1):
        raise PhotoError(name, "the file is empty")
    # Pillow rather than OpenCV: it tells the size before decoding, and refuses a cut-off JPEG.
    try:
        with warnings.catch_warnings(action="ignore"), Pillow.open(file, formats=FORMATS) as photo:
            if photo.width * photo.height > MAX_PIXELS:
                raise PhotoError(name, _TOO_LARGE)
            ImageOps.exif_transpose(photo, in_place=True)
            return _to_bgr(photo)
    except Pillow.DecompressionBombError as error:
        raise PhotoError(name, _TOO_LARGE) from error
    except UnidentifiedImageError as error:
        kinds = ", ".join(FORMATS)
        raise PhotoError(name, f"not an image ({kinds}), or cut short") from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError) as error:
        detail = str(error).strip()
        raise PhotoError(name, f"the image is cut short or damaged ({detail})") from error


def _to_bgr(photo: Pillow.Image) -> Image:
    if photo.mode.startswith("I"):  # 16-bit grey, which Pillow's own conversion would clip
        photo = Pillow.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    rgb = photo if photo.mode == "RGB" else photo.convert("RGB")  # which would copy it anyway
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)
