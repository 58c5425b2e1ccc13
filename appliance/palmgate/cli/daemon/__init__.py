"""Putting the daemon together."""
