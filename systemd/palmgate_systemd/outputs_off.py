"""The service's ExecStopPost: drive the relay and the other outputs low, however it ended."""

import json

from palmgate_hardware.gpio_chip import drive_low
from palmgate_systemd.runtime import OUTPUTS_FILE, runtime_folder


def main() -> None:
    if (folder := runtime_folder()) and (folder / OUTPUTS_FILE).exists():
        drive_low(*json.loads((folder / OUTPUTS_FILE).read_text()))


if __name__ == "__main__":
    main()
