"""The camera's own process, since a camera can hang so that nothing ends it. It has the lamps."""

import secrets
import signal
import time
from contextlib import ExitStack, closing, suppress

from palmgate.service.processes.camera_orders import Ask, CameraSetup, Lock, Show
from palmgate.service.processes.child import line_to_parent
from palmgate.vision.arrays import shrink
from palmgate.vision.liveness import Exposures
from palmgate.vision.presence import thumbnail
from palmgate_hardware.any_camera import open_camera
from palmgate_hardware.camera import Camera, FreezeWatch
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Lamps, pin_factory
from palmgate_hardware.sim.camera import SimulatedCamera

PICTURE_PX = 640
LAMP_RISE_S = 0.01
_LIGHTINGS = ((False, False), (True, False), (False, True))


def take_exposures(camera: Camera, lamps: Lamps) -> Exposures:
    """In an order that a recording cannot know."""
    frames = {}
    try:
        for lighting in secrets.SystemRandom().sample(_LIGHTINGS, len(_LIGHTINGS)):
            lamps.set(*lighting)
            time.sleep(LAMP_RISE_S)
            frames[lighting] = camera.capture()
    finally:
        lamps.set(True, True)
    return Exposures(*(frames[lighting] for lighting in _LIGHTINGS))


def answer(request: object, camera: Camera, lamps: Lamps, watch: FreezeWatch) -> object:
    match request:
        case Ask.THUMBNAIL:
            return thumbnail(watch.preview())
        case Ask.PICTURE:
            frame = camera.capture()
            return shrink(frame, max(max(frame.shape) / PICTURE_PX, 1))[0]
        case Ask.FRAME:
            frame = camera.capture()
            watch.check()
            return frame
        case Ask.EXPOSURES:
            return take_exposures(camera, lamps)
        case Ask.SETTLE:
            return camera.settle()
        case Lock(controls):
            camera.lock(controls)
        case Show(exhibit) if isinstance(camera, SimulatedCamera):
            camera.show(exhibit)
        case Ask.FREEZE if isinstance(camera, SimulatedCamera):
            camera.is_frozen = True
    return None


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process ends this one
    line = line_to_parent()
    with suppress(EOFError, ConnectionError), ExitStack() as stack:
        try:
            setup: CameraSetup = line.recv()
            factory = pin_factory(simulate=setup.simulate or not setup.lamp_pins, chip=setup.chip)
            lamps = stack.enter_context(closing(Lamps(factory, setup.lamp_pins)))
            camera: Camera = (
                SimulatedCamera(lamps)
                if setup.simulate
                else open_camera(setup.device, setup.size_px)
            )
            stack.callback(camera.close)
            lamps.set(True, True)
            if setup.controls is not None and setup.controls_for == camera.identity:
                camera.lock(setup.controls)
            else:
                camera.settle()
            (watch := FreezeWatch(camera)).check()
            line.send(camera.identity)
            while True:
                line.send(answer(line.recv(), camera, lamps, watch))
        except DeviceError as error:
            line.send(error)


if __name__ == "__main__":
    main()
