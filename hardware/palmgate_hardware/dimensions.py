"""The reference rig's dimensions, from `dimensions.toml`, which explains each of them."""

import math
import tomllib
from importlib.resources import files

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

Place = tuple[float, float]
Size = tuple[PositiveFloat, PositiveFloat]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Platform(_Table):
    width_mm: PositiveFloat
    depth_mm: PositiveFloat
    above_floor_mm: PositiveFloat


class View(_Table):
    along_mm: PositiveFloat
    across_mm: PositiveFloat
    height_mm: PositiveFloat
    center_mm: Place


class Camera(_Table):
    focal_length_mm: PositiveFloat
    f_number: PositiveFloat
    sensor_px: tuple[PositiveInt, PositiveInt]
    pixel_um: PositiveFloat
    nearest_focus_mm: PositiveFloat


class Pegs(_Table):
    places_mm: tuple[Place, ...]
    diameter_mm: PositiveFloat
    height_mm: PositiveFloat

    @property
    def first_to_last_mm(self) -> float:
        return math.dist(self.places_mm[0], self.places_mm[-1])


class Pad(_Table):
    place_mm: Place
    diameter_mm: PositiveFloat


class Lamps(_Table):
    from_middle_mm: PositiveFloat
    height_mm: PositiveFloat
    length_mm: PositiveFloat


class Hood(_Table):
    sheet_mm: PositiveFloat
    opening_width_mm: PositiveFloat
    opening_height_mm: PositiveFloat


class Screen(_Table):
    glass_mm: Size
    window_mm: Size
    holes_apart_mm: Size
    glass_to_tabs_mm: PositiveFloat
    height_mm: PositiveFloat


class Generated(_Table):
    px_per_mm: PositiveFloat
    origin_px: Place
    origin_mm: Place


class Dimensions(_Table):
    platform: Platform
    view: View
    camera: Camera
    pegs: Pegs
    pad: Pad
    lamps: Lamps
    hood: Hood
    screen: Screen
    generated: Generated

    @property
    def sensors_mm(self) -> tuple[Place, ...]:
        """Where each touch sensor is, in the order of the setting `gpio.pegs`."""
        return *self.pegs.places_mm, self.pad.place_mm

    @property
    def lens_height_mm(self) -> float:
        """The height at which a thin lens fills the sensor's short side with the view's."""
        sensor_mm = self.camera.sensor_px[1] * self.camera.pixel_um / 1000
        distance_mm = self.camera.focal_length_mm * (1 + self.view.across_mm / sensor_mm)
        return self.view.height_mm + distance_mm

    def view_at(self, height_mm: float) -> tuple[float, float]:
        """How much the camera sees at this height, across the hand and along it."""
        share = (self.lens_height_mm - height_mm) / (self.lens_height_mm - self.view.height_mm)
        return share * self.view.across_mm, share * self.view.along_mm


RIG = Dimensions.model_validate(
    tomllib.loads(files("palmgate_hardware").joinpath("dimensions.toml").read_text("utf-8"))
)
