"""The camera's own process, since a camera can hang so that nothing ends it."""

import signal
from contextlib import closing, suppress

from palmgate.service.camera_link import CameraSetup, Show
from palmgate.service.child import line_to_parent
from palmgate_hardware.camera import Camera, V4l2Camera
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.sim.camera import SimulatedCamera


def open_camera(setup: CameraSetup) -> Camera:
    return SimulatedCamera() if setup.simulate else V4l2Camera(setup.device, setup.size_px)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process ends this one
    line = line_to_parent()
    with suppress(EOFError, ConnectionError):
        try:
            with closing(open_camera(line.recv())) as camera:
                line.send(None)
                while True:
                    request = line.recv()
                    if isinstance(request, Show) and isinstance(camera, SimulatedCamera):
                        camera.show(request.frame)
                        line.send(None)
                    else:
                        line.send(camera.capture())
        except DeviceError as error:
            line.send(error)


if __name__ == "__main__":
    main()
