"""One photo's way through the pipeline, as a page."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from palmgate.evaluation import html
from palmgate.recognition.features.channels import FINGERS, PALM_FIELDS, PALM_MEDIUM
from palmgate.recognition.features.line_field import CELL_PX, ORIENTATIONS
from palmgate.recognition.features.profiles import PROFILE_LENGTH, SCALES, profiles
from palmgate.recognition.geometry import GATE_LIMIT
from palmgate.service.hands.explaining import Comparison
from palmgate.vision import quality
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import PALM_PX, Hand, Patches, saturated_share
from palmgate.vision.locator import locate
from palmgate.vision.overlay import draw_overlay
from palmgate.vision.retry import UnusableError

ZOOM = 3


def explain_frame(frame: Image, title: str, compare: Callable[[Hand], Comparison | None]) -> bytes:
    """As far as the frame gets: a retry still shows the stages before it."""
    hand, comparison = None, None
    try:
        hand = locate(frame)
        quality.check_quality(hand)
        comparison = compare(hand)
        verdict = _verdict(comparison)
    except UnusableError as error:
        verdict = f"Retry: {error}."
    locating = {
        "Frame, outline, tips, valleys and palm": html.picture(
            draw_overlay(frame, hand.shape if hand else None, ""), 420
        )
    }
    if hand and hand.shape:
        locating["Mask"] = html.picture(hand.shape.mask * np.uint8(255), 420)
    return html.render(
        "explain.html",
        title=title,
        verdict=verdict,
        locating=locating,
        hand=hand and _stages(hand),
        comparison=comparison,
        alignment=hand and comparison and _alignment(hand, comparison),
        gate_limit=GATE_LIMIT,
    )


def _verdict(comparison: Comparison | None) -> str:
    if comparison is None:
        return "The hand is usable. No enrolled hand was there to compare it with."
    verdict = comparison.verdict
    why = verdict.reason or f"the score is {verdict.score}"
    return f"{verdict.outcome.capitalize()}: {why}. Compared with {comparison.person}."


def _stages(hand: Hand) -> dict[str, Any]:
    patches, palm = hand.patches(), hand.palm
    fields = {channel.name: channel.field(patches)[0] for channel in PALM_FIELDS}
    fields[FINGERS.name] = np.hstack(list(FINGERS.field(patches)))
    return {
        "crops": {
            "Standard pose": html.picture(hand.image, 340),
            "Palm": html.picture(palm, 340),
            "Index, middle and ring finger": html.picture(np.hstack(patches.fingers), 340),
        },
        "quality": [
            ("Share in view", hand.palm_mask.mean(), f"from {quality.MIN_SEEN}"),
            ("Median level", np.median(palm), f"from {quality.MIN_LEVEL}"),
            ("Saturated share", saturated_share(palm), f"up to {quality.MAX_SATURATED}"),
            ("Focus", hand.sharpness.focus, f"from {quality.MIN_FOCUS}"),
            ("Grain", hand.sharpness.grain, f"up to {quality.MAX_GRAIN}"),
            ("Repetition", quality.repetition(hand), f"up to {quality.MAX_REPETITION}"),
        ],
        "profiles": {"Seven palm lines, then three fingers": html.plot(_profile_plot(patches))},
        "fields": {name: html.picture(_colored(field), 245) for name, field in fields.items()},
    }


def _profile_plot(patches: Patches) -> bytes:
    figure = Figure((11.5, 4), layout="constrained")
    for scale, axes in zip(SCALES, figure.subplots(len(SCALES), sharex=True), strict=True):
        signal = profiles(patches, scale).ravel()
        axes.plot(signal, linewidth=1)
        axes.set(ylabel=f"Scale {scale}", yticks=[], xlim=(0, len(signal)))
        axes.set_xticks(range(0, len(signal) + 1, PROFILE_LENGTH))
        axes.grid()
    return html.png_of(figure)


def _colored(field: Floats) -> Image:
    hue, strength = field.argmax(axis=-1) * 180 / ORIENTATIONS, field.max(axis=-1)
    value = 255 * (strength / (strength.max() + 1e-9)) ** 2
    return cv2.cvtColor(
        np.dstack([hue, np.full_like(hue, 220), value]).astype(np.uint8), cv2.COLOR_HSV2BGR
    )


def _alignment(hand: Hand, comparison: Comparison) -> dict[str, str]:
    canvas = cv2.cvtColor(html.resized(hand.palm, ZOOM * PALM_PX), cv2.COLOR_GRAY2BGR)
    layout, cell_px = PALM_MEDIUM.layout, ZOOM * CELL_PX
    for block, offset in zip(np.ndindex(layout.grid), comparison.block_offsets_cells, strict=True):
        rest = (
            len(canvas) / 2
            + (np.add(block, 0.5) - np.divide(layout.grid, 2)) * layout.block * cell_px
        )
        start, end = np.array([rest, rest + np.multiply(offset, cell_px)], int)[:, ::-1].tolist()
        cv2.line(canvas, start, end, (0, 210, 255), 2, cv2.LINE_AA)
        cv2.circle(canvas, end, 4, (40, 40, 230), cv2.FILLED, cv2.LINE_AA)
    return {"Each block's way from its enrolled place to its match (red)": html.picture(canvas)}
