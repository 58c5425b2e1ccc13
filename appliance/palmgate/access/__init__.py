"""Rules of the door, free of devices, clocks and storage."""
