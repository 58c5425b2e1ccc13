"""The camera's own process, since a camera can hang so that nothing ends it. It has the lamps."""

import signal
from contextlib import ExitStack, closing, suppress

from palmgate.service.processes.camera_lit import LitCamera
from palmgate.service.processes.camera_orders import (
    Ask,
    CameraSetup,
    Corrections,
    InWholeFlickers,
    Lock,
    Show,
    Under,
)
from palmgate.service.processes.camera_timing import measure_timing
from palmgate.service.processes.child import line_to_parent
from palmgate.service.processes.heap import keep_freed_memory
from palmgate.vision.arrays import shrink
from palmgate.vision.presence import thumbnail
from palmgate_hardware.any_camera import open_camera
from palmgate_hardware.camera import Camera
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Lamps, pin_factory
from palmgate_hardware.sim.camera import SimulatedCamera

PICTURE_PX = 640


def prepare(lit: LitCamera, setup: CameraSetup) -> None:
    if setup.controls is not None and setup.controls_for == lit.camera.identity:
        lit.corrections = setup.corrections
        lit.lock(setup.controls)
    else:
        lit.settle()
    lit.watch.check()


def answer(request: object, lit: LitCamera) -> object:
    camera = lit.camera
    match request:
        case Ask.THUMBNAIL:
            return thumbnail(lit.preview())
        case Ask.PICTURE:
            frame = lit.capture()
            return shrink(frame, max(max(frame.shape) / PICTURE_PX, 1))[0]
        case Ask.FRAME:
            frame = lit.capture()
            lit.watch.check()
            return frame
        case Ask.EXPOSURES:
            return lit.exposures()
        case Under(left, right):
            return lit.capture_under(left, right)
        case Ask.TIMING:
            return measure_timing(lit)
        case Ask.SETTLE:
            return lit.settle()
        case InWholeFlickers(controls, mains_hz):
            return camera.in_whole_flickers(controls, mains_hz)
        case Lock(controls):
            lit.lock(controls)
        case Corrections():
            lit.corrections = request
        case Show(exhibit) if isinstance(camera, SimulatedCamera):
            camera.show(exhibit)
        case Ask.FREEZE if isinstance(camera, SimulatedCamera):
            camera.is_frozen = True
    return None


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process ends this one
    keep_freed_memory()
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
            prepare(lit := LitCamera(camera, lamps), setup)
            line.send(camera.identity)
            while True:
                line.send(answer(line.recv(), lit))
        except DeviceError as error:
            line.send(error)


if __name__ == "__main__":
    main()
