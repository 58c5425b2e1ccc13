"""What commissioning found out about the rig."""

from datetime import datetime

import numpy as np
from pydantic import BaseModel, ConfigDict

from palmgate.vision.arrays import Image
from palmgate.vision.liveness import Limits
from palmgate.vision.presence import THUMBNAIL_PX
from palmgate_hardware.camera import Controls

Point = tuple[float, float]  # in shares of the frame's width and height


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    id: str
    made_at: datetime
    camera: str
    controls: Controls
    mirrored: bool
    view_width_mm: float
    pegs: list[Point]
    empty_view: bytes
    liveness: Limits | None  # none for a rig without lamps

    @property
    def empty_thumbnail(self) -> Image:
        return np.frombuffer(self.empty_view, np.uint8).reshape(THUMBNAIL_PX[::-1])
