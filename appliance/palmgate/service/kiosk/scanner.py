"""From the camera and its lamps to a live, located hand."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

from palmgate.recognition.pipeline import acquire
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.vision.arrays import Image
from palmgate.vision.hand import Hand, Scale, mirrored
from palmgate.vision.liveness import MAX_MOVEMENT_PX, Exposures, Limits, Signs, signs_of_life
from palmgate.vision.locator import locate_in, shows_hand
from palmgate.vision.quality import check_quality
from palmgate.vision.retry import RetryReason, UnusableError

VIEW_FAULT = "view"


class Frames(Protocol):
    def capture(self) -> Image: ...

    def exposures(self) -> Exposures: ...


class Reading:
    """A hand, or why there is none. It is taken before the decision lock, which PINs need too."""

    def __init__(self, read: Callable[[], Hand]) -> None:
        self._result: Hand | Exception
        try:
            self._result = read()
        except Exception as error:
            self._result = error

    def hand(self) -> Hand:
        if isinstance(self._result, Exception):
            raise self._result
        return self._result


def take_reading(site: Site, camera: Frames) -> Reading:
    return Reading(partial(read_hand, site, camera))


def read_hand(site: Site, camera: Frames) -> Hand:
    """Raises `UnusableError` for a placement that should be tried again."""
    rig = site.calibration
    if (limits := site.liveness_limits) is None:
        hand = acquire(camera.capture())
    else:
        try:
            hand = live_hand(camera.exposures(), limits)
        except UnusableError:
            if site.settings.liveness.enforce:
                raise
            hand = acquire(camera.capture())  # which works with dead lamps too
            site.journal.record(
                site.journal.entry(Event.DOUBT, "door", reason=str(RetryReason.NOT_LIVE))
            )
    if rig is None:
        return hand
    assert hand.shape
    if VIEW_FAULT not in site.faults:
        scale = Scale(rig.id, rig.view_width_mm / hand.shape.frame_size_px[0])
        hand = replace(hand, shape=replace(hand.shape, scale=scale))
    return mirrored(hand) if rig.mirrored else hand


def live_hand(exposures: Exposures, limits: Limits) -> Hand:
    hand, signs = lit_hand(exposures)
    if not limits.passed_by(signs):
        raise UnusableError(RetryReason.NOT_LIVE)
    return hand


def lit_hand(exposures: Exposures) -> tuple[Hand, Signs]:
    try:
        check_quality(hand := locate_in(exposures))
    except UnusableError as error:
        is_unlit = error.reason in (RetryReason.NO_HAND, RetryReason.DARK)
        if is_unlit and shows_hand(exposures.ambient):
            raise UnusableError(RetryReason.NOT_LIVE) from error
        raise
    assert hand.shape
    signs = signs_of_life(exposures, hand.shape)
    if signs.movement_px > MAX_MOVEMENT_PX:
        raise UnusableError(RetryReason.BLURRED)
    return hand, signs
