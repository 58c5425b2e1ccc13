"""Commissioning, step by step. Nothing is stored before `save`."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import uuid4

import numpy as np

from palmgate.errors import PalmgateError
from palmgate.phrases import code_of, say, translated
from palmgate.recognition.pipeline import acquire
from palmgate.service.hands import recognizing
from palmgate.service.kiosk.platform import Platform
from palmgate.service.kiosk.scanner import VIEW_FAULT, lit_hand
from palmgate.service.processes.door_link import DoorLink
from palmgate.service.rig.lighting import Lighting, central_level, measure_lighting
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.calibration import Calibration, Point
from palmgate.vision.arrays import Image, length
from palmgate.vision.hand import SPAN_PX, Hand, Shape, mirrored
from palmgate.vision.liveness import Limits, Signs, fit_limits, signs_of_life
from palmgate.vision.locator import locate, shows_hand
from palmgate.vision.presence import is_same_view
from palmgate.vision.quality import check_quality
from palmgate.vision.retry import RetryReason, UnusableError
from palmgate.vision.side import Side
from palmgate_hardware.dimensions import RIG

UNWATCHED_S = 15.0
HANDS_WANTED = 3
MAX_PLATFORM_LEVEL = 200  # paper is exposed to about 230
SPANS_MM = (25, 75)  # between a hand's outer valleys
USUAL_VIEWS = (0.85, 1.5)  # as shares of the reference rig's


class CommissioningError(PalmgateError):
    """A step failed, and can be taken again."""


@dataclass(frozen=True)
class LightView:
    lamp_rise_ms: int | None  # none without lamps, as is the next
    camera_lag_ms: int | None
    mains_hz: int | None
    is_tone_measured: bool

    @classmethod
    def of(cls, lighting: Lighting) -> "LightView":
        timing = lighting.corrections.timing if lighting.paper else None
        return cls(
            round(1000 * timing.lamp_rise_s) if timing else None,
            round(1000 * timing.camera_lag_s) if timing else None,
            lighting.mains_hz,
            lighting.corrections.tone is not None,
        )


@dataclass(frozen=True)
class StepWarning:
    """Something doubtful in a step, which does not stop the commissioning."""

    step: str
    code: str
    message: str  # in the site's language


@dataclass(frozen=True)
class CommissioningView:
    focus: float  # 0 without a hand
    best_focus: float
    aim: str | None  # a retry reason, or none while a usable hand is in view
    has_light: bool
    has_lamps: bool
    light: LightView | None
    has_background: bool
    pegs: list[Point]
    pegs_apart_mm: float  # from the first to the last, if the rig is built to its drawings
    view_width_mm: float | None
    pegs_touched: list[bool]
    pegs_tested: list[bool]
    hands: int
    hands_wanted: int
    must_lift: bool  # the hand that was measured last
    door_open: bool | None  # none without a contact, or in a trial
    door_tested: bool
    time_sources: list[str]
    warnings: list[StepWarning]


@dataclass(frozen=True)
class _Sample:
    hand: Hand
    signs: Signs | None

    @property
    def shape(self) -> Shape:
        assert self.hand.shape
        return self.hand.shape


class Commissioning:
    def __init__(self, site: Site, platform: Platform, door: DoorLink) -> None:
        self._site, self._platform, self._door = site, platform, door
        self._camera = platform.camera
        self._old_setup = self._camera.setup
        self._step_lock = threading.RLock()
        self._ended = self._is_in_step = False
        self._focus = self._best_focus = 0.0
        self._aim: str | None = RetryReason.NO_HAND
        self._frame_size_px = self._camera.setup.size_px
        self._lighting: Lighting | None = None
        self._empty_view: Image | None = None
        self._pegs: list[Point] = []
        self._view_width_mm: float | None = None
        self._samples: list[_Sample] = []
        self._unlifted: Image | None = None  # a thumbnail of the hand that was measured last
        self._light_warnings: list[str] = []
        self._peg_states: list[set[bool]] = [set() for _ in platform.pegs]
        self._door_states: set[bool] = set()
        self._watched_at = site.clock.system.uptime_s()
        platform.on_view = self.notice_lift

    @property
    def is_active(self) -> bool:
        unwatched_s = self._site.clock.system.uptime_s() - self._watched_at
        return not self._ended and (self._is_in_step or unwatched_s < UNWATCHED_S)

    def watch(self) -> CommissioningView:
        self._watched_at = self._site.clock.system.uptime_s()
        touched = [peg.closed for peg in self._platform.pegs]
        for states, closed in zip(self._peg_states, touched, strict=True):
            states.add(closed)
        door_open = self._door.state.open
        self._door_states.add(door_open)
        lighting, settings = self._lighting, self._site.settings
        warnings = {"light": self._light_warnings, "pegs": self._view_warnings()}
        return CommissioningView(
            focus=self._focus,
            best_focus=self._best_focus,
            aim=self._aim,
            has_light=lighting is not None,
            has_lamps=lighting is not None and lighting.paper is not None,
            light=LightView.of(lighting) if lighting else None,
            has_background=self._empty_view is not None,
            pegs=self._pegs,
            pegs_apart_mm=round(RIG.pegs.first_to_last_mm),
            view_width_mm=self._view_width_mm,
            pegs_touched=touched,
            pegs_tested=[len(states) == 2 for states in self._peg_states],
            hands=len(self._samples),
            hands_wanted=HANDS_WANTED,
            must_lift=self._unlifted is not None,
            door_open=door_open if settings.gpio.door_contact and not settings.door.trial else None,
            door_tested=len(self._door_states) == 2,
            time_sources=self._site.clock.system.sources(),
            warnings=[
                StepWarning(step, code_of(each), translated(each, settings.site.language))
                for step, found in warnings.items()
                for each in found
            ],
        )

    def aim(self) -> Image:
        """Take a frame, whose focus and hand show in the next `watch`."""
        frame = self._camera.capture()
        self._frame_size_px, focus = (frame.shape[1], frame.shape[0]), 0.0
        try:
            hand = locate(frame)
            focus = round(hand.sharpness.focus, 3)  # of a palm only: noise would look sharp too
            check_quality(hand)
            self._aim = None
        except UnusableError as error:
            self._aim = error.reason
        self._focus, self._best_focus = focus, max(self._best_focus, focus)
        return frame

    def notice_lift(self, view: Image) -> None:
        """See from a new thumbnail whether the hand that was measured last has lifted."""
        if (hand := self._unlifted) is None or is_same_view(view, hand):
            return
        if not shows_hand(self._camera.picture()) and self._unlifted is hand:
            self._unlifted = None

    def autofocus(self) -> None:
        with self._step():
            self._camera.lock(self._camera.settle())
            self._forget_light()

    def measure_light(self) -> None:
        with self._step():
            self._forget_light()
            self._lighting = measure_lighting(self._camera)
            self._light_warnings = self._lighting.warnings

    def measure_background(self) -> None:
        with self._step():
            self._require_light()
            frame = self._camera.capture()
            if shows_hand(frame) or central_level(frame) > MAX_PLATFORM_LEVEL:
                raise CommissioningError(
                    say("clear_platform", "clear the platform, which should be dark and matte")
                )
            self._frame_size_px = frame.shape[1], frame.shape[0]
            self._empty_view = self._camera.thumbnail()

    def place_pegs(self, pegs: Sequence[Point], first_to_last_mm: float) -> None:
        apart_px = length(np.subtract(pegs[0], pegs[-1]) * self._frame_size_px)
        if apart_px < self._frame_size_px[0] / 10:
            raise CommissioningError(
                say("pegs_too_close", "the first and the last point are too close to give a scale")
            )
        with self._step():
            self._pegs = list(pegs)
            self._view_width_mm = first_to_last_mm * self._frame_size_px[0] / apart_px

    def erase_pegs(self) -> None:
        with self._step():
            self._pegs, self._view_width_mm = [], None

    def measure_hand(self) -> None:
        with self._step():
            if self._unlifted is not None:
                raise CommissioningError(
                    say("lift_hand_first", "lift that hand off the platform, then lay the next")
                )
            view = self._camera.thumbnail()
            try:
                if self._require_light().paper:
                    sample = _Sample(*lit_hand(self._camera.exposures()))
                else:
                    sample = _Sample(acquire(self._camera.capture()), None)
            except UnusableError as error:
                raise CommissioningError(error.reason.advice) from error
            if self._samples and sample.shape.side != self._samples[0].shape.side:
                self._samples = []  # either may be the wrong one
                raise CommissioningError(
                    say(
                        "right_hands_only",
                        "those were a left and a right hand: use right hands only",
                    )
                )
            self._check_scale(sample.shape)
            self._limits([*self._samples, sample])
            self._samples.append(sample)
            self._unlifted = view

    def save(self, actor: str) -> None:
        with self._step():
            site, lighting = self._site, self._require_light()
            if self._empty_view is None or len(self._samples) < HANDS_WANTED:
                raise CommissioningError(
                    say(
                        "measure_hands_first",
                        "measure the empty platform and {count} hands",
                        count=HANDS_WANTED,
                    )
                )
            calibration = Calibration(
                id=str(uuid4()),
                made_at=site.clock.now().wall,
                camera=self._camera.identity or "",
                controls=lighting.controls,
                mirrored=self._is_mirrored(),
                view_width_mm=self._check_scale(self._samples[0].shape),
                pegs=self._pegs,
                empty_view=self._empty_view.tobytes(),
                liveness=self._limits(self._samples),
                timing=lighting.corrections.timing,
                tone=lighting.corrections.tone,
                mains_hz=lighting.mains_hz,
            )
            reason = (
                say("commissioned_with_lamps", "{camera}; two lamps", camera=calibration.camera)
                if calibration.liveness
                else say("commissioned_no_lamps", "{camera}; no lamps", camera=calibration.camera)
            )
            with site.journal.transaction(
                site.journal.entry(Event.COMMISSIONED, actor, reason=reason)
            ):
                site.state.facts.set(facts.CALIBRATION, calibration)
            site.calibration, self._old_setup = calibration, self._camera.setup
            site.journal.set_fault(VIEW_FAULT, None)
            self.cancel()

    def cancel(self) -> None:
        """End the commissioning, and put the camera back to the stored calibration."""
        with self._step_lock:
            if not self._ended and self._camera.setup != self._old_setup:
                self._camera.reopen(self._old_setup)
            self._ended, self._samples, self._unlifted = True, [], None

    @contextmanager
    def _step(self) -> Iterator[None]:
        with self._step_lock:
            if self._ended:
                raise CommissioningError(say("commissioning_ended", "this commissioning has ended"))
            self._is_in_step = True
            try:
                yield
            finally:
                self._watched_at, self._is_in_step = self._site.clock.system.uptime_s(), False

    def _forget_light(self) -> None:
        self._lighting, self._empty_view, self._samples = None, None, []
        self._light_warnings = []

    def _view_warnings(self) -> list[str]:
        if self._view_width_mm is None:
            return []
        length_mm = self._view_width_mm * max(self._frame_size_px) / self._frame_size_px[0]
        if USUAL_VIEWS[0] <= length_mm / RIG.view.along_mm <= USUAL_VIEWS[1]:
            return []
        return [
            say(
                "view_unusual",
                "the camera sees {mm} mm where about {wanted} are meant: "
                "check the points, their distance and the camera's height",
                mm=round(length_mm),
                wanted=round(RIG.view.along_mm),
            )
        ]

    def _require_light(self) -> Lighting:
        if self._lighting is None:
            raise CommissioningError(say("measure_light_first", "measure the light first"))
        return self._lighting

    def _check_scale(self, shape: Shape) -> float:
        if self._view_width_mm is None:
            raise CommissioningError(say("mark_pegs_first", "mark the pegs first"))
        span_px = SPAN_PX * length(shape.to_frame[:2, 0])
        span_mm = span_px * self._view_width_mm / shape.frame_size_px[0]
        if not SPANS_MM[0] <= span_mm <= SPANS_MM[1]:
            raise CommissioningError(
                say(
                    "scale_unlikely",
                    "two fingers would be {mm} mm wide: check the distance between the pegs",
                    mm=round(span_mm),
                )
            )
        return self._view_width_mm

    def _limits(self, samples: Sequence[_Sample]) -> Limits | None:
        if (paper := self._require_light().paper) is None:
            return None
        hands = [sample.signs for sample in samples if sample.signs]
        return fit_limits(hands, [signs_of_life(paper, sample.shape) for sample in samples])

    def _is_mirrored(self) -> bool:
        """Whether the camera mirrors. An enrolled hand decides, so that old ones keep matching."""
        for sample in self._samples:
            for is_mirrored, hand in ((False, sample.hand), (True, mirrored(sample.hand))):
                if recognizing.identify(self._site, hand).person:
                    return is_mirrored
        return self._samples[0].shape.side is Side.LEFT
