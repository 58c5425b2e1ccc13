"""A door kiosk that recognizes hands."""
