"""What the kiosk does: enrollment, attempts, administration and the door."""
