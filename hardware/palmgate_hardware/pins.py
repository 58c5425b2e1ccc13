"""The relay and the switches, through gpiozero on real or mock pins."""

from gpiozero import Factory, GPIOZeroError, InputDevice, OutputDevice
from gpiozero.pins.mock import MockFactory

from palmgate_hardware.errors import DeviceError


def pin_factory(*, simulate: bool, chip: int) -> Factory:
    """Chosen here, because gpiozero's own choice falls back silently to other backends."""
    if simulate:
        return MockFactory()
    try:
        from gpiozero.pins.lgpio import LGPIOFactory

        return LGPIOFactory(chip=chip)
    except Exception as error:  # lgpio's errors have no class that can be named without it
        raise DeviceError(
            f"GPIO chip {chip} cannot be opened ({error}): "
            "on a Pi install the 'pi' extra, and elsewhere use --simulate"
        ) from error


class Output:
    """Active high only: gpiozero drives a pin low as it claims it, pulsing the other kind."""

    def __init__(self, factory: Factory, pin: int) -> None:
        try:
            self._device = OutputDevice(pin, initial_value=False, pin_factory=factory)
        except GPIOZeroError as error:
            raise DeviceError(f"GPIO {pin} cannot be used as an output: {error}") from error

    @property
    def on(self) -> bool:
        return bool(self._device.value)

    def set(self, on: bool) -> None:
        self._device.value = on

    def close(self) -> None:
        self.set(False)
        self._device.close()


class Switch:
    """A contact to ground. It is not debounced: gpiozero's mock pins ignore `bounce_time`."""

    def __init__(self, factory: Factory, pin: int) -> None:
        try:
            self._device = InputDevice(pin, pull_up=True, pin_factory=factory)
        except GPIOZeroError as error:
            raise DeviceError(f"GPIO {pin} cannot be used as an input: {error}") from error

    @property
    def closed(self) -> bool:
        return bool(self._device.is_active)

    def simulate(self, closed: bool) -> None:
        """Work the contact, which only mock pins allow."""
        if closed:
            self._device.pin.drive_low()
        else:
            self._device.pin.drive_high()

    def close(self) -> None:
        self._device.close()
