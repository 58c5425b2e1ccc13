"""The kiosk's devices."""
