"""Self-contained pages, with their pictures inside them."""

import io
from base64 import b64encode
from typing import Any

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from palmgate.vision.arrays import Image

_PAGES = Environment(
    loader=PackageLoader("palmgate.evaluation", "pages"), autoescape=True, undefined=StrictUndefined
)


def render(page: str, **values: Any) -> bytes:
    return _PAGES.get_template(page).render(values).encode(errors="replace")


def resized(image: Image, height_px: int) -> Image:
    factor = height_px / len(image)
    size = max(min(round(image.shape[1] * factor), 4 * height_px), 1), height_px
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def picture(image: Image, height_px: int | None = None) -> str:
    shown = resized(image, height_px) if height_px else image
    return f"data:image/jpeg;base64,{b64encode(cv2.imencode('.jpg', shown)[1].tobytes()).decode()}"


def png_of(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=90)
    return buffer.getvalue()


def plot(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
