"""A visit, from the pegs to the relay. Start at `kiosk.py`."""
