"""Hands and models as bytes.

Placements are the lasting record, which every later release must read. Models and index entries
are a cache, and may change freely along with `MODEL_VERSION`.
"""

import io
import json
import zipfile
from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import BaseModel

from palmgate.recognition.blocks import normalized
from palmgate.recognition.geometry import FEATURE_COUNT, Gate
from palmgate.recognition.model import HandModel
from palmgate.recognition.rules import Demand
from palmgate.recognition.search import IndexEntry
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import Hand, Scale, Shape
from palmgate.vision.landmarks import Landmarks, Side


class _Pose(BaseModel):
    side: Side
    tips: list[list[float]]
    valleys: list[list[float]]
    directions: list[list[float]]
    to_frame: list[list[float]]
    frame_size_px: tuple[int, int]
    scale: Scale | None = None


def dump_placements(placements: Sequence[Hand]) -> bytes:
    """A ZIP file with `N/image.png`, `N/mask.png` and `N/pose.json` for each placement."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, hand in enumerate(placements):
            shape = hand.shape
            assert shape, "ready-cut palms are for evaluation only"
            pose = _Pose(
                side=shape.side,
                tips=shape.landmarks.tips.tolist(),
                valleys=shape.landmarks.valleys.tolist(),
                directions=shape.landmarks.directions.tolist(),
                to_frame=shape.to_frame.tolist(),
                frame_size_px=shape.frame_size_px,
                scale=shape.scale,
            )
            archive.writestr(f"{number}/pose.json", pose.model_dump_json())
            archive.writestr(f"{number}/image.png", _png(hand.image))
            archive.writestr(f"{number}/mask.png", _png(shape.mask * np.uint8(255)))
    return buffer.getvalue()


def load_placements(data: bytes) -> list[Hand]:
    placements = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for number in range(sum(name.endswith("pose.json") for name in archive.namelist())):
            pose = _Pose.model_validate_json(archive.read(f"{number}/pose.json"))
            image, mask = (_grey(archive.read(f"{number}/{n}.png")) for n in ("image", "mask"))
            marks = Landmarks(*map(np.array, (pose.tips, pose.valleys, pose.directions)))
            shape = Shape(
                mask // 255,
                marks,
                pose.side,
                np.array(pose.to_frame),
                pose.frame_size_px,
                pose.scale,
            )
            placements.append(Hand(image, shape))
    return placements


def dump_model(model: HandModel) -> bytes:
    shapes = {name: prototype.shape for name, prototype in model.prototypes.items()}
    header = json.dumps({"rule": model.rule, "shapes": shapes}).encode()
    return header + b"\n" + b"".join(map(_quantized, model.prototypes.values()))


def load_model(data: bytes, entry: IndexEntry) -> HandModel:
    stream = io.BytesIO(data)
    header = json.loads(stream.readline())
    prototypes = {
        name: _unit_vectors(stream.read(np.prod(shape)), shape)
        for name, shape in header["shapes"].items()
    }
    rule = tuple(tuple(Demand(*demand) for demand in term) for term in header["rule"])
    return HandModel(prototypes, rule, entry)


def dump_entry(entry: IndexEntry) -> bytes:
    assert entry.gate
    gate = np.array([entry.gate.mean, entry.gate.variance], "<f8")
    return gate.tobytes() + _quantized(entry.signature)


def load_entry(data: bytes, side: Side) -> IndexEntry:
    gate = np.frombuffer(data, "<f8", 2 * FEATURE_COUNT).reshape(2, -1).copy()
    return IndexEntry(_unit_vectors(data[gate.nbytes :], (-1,)), Gate(*gate), side)


def _quantized(vectors: Floats) -> bytes:
    """Only directions matter, and a byte a cell keeps their cosines to four places."""
    peaks = np.abs(vectors).max(axis=-1, keepdims=True) + 1e-12
    return bytes(np.rint(127 * vectors / peaks).astype(np.int8))


def _unit_vectors(data: bytes, shape: Sequence[int]) -> Floats:
    return normalized(np.frombuffer(data, np.int8).reshape(shape).astype(np.float32))


def _png(image: Image) -> bytes:
    return cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1].tobytes()


def _grey(png: bytes) -> Image:
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert image is not None, "sealed data cannot have been damaged"
    return image
