"""Setting a kiosk up: its first boot, camera, lamps and panel."""
