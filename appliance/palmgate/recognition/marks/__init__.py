"""Texture that is not the hand's own: ink, and dirt on the camera."""
