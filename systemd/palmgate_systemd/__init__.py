"""Running under systemd."""
