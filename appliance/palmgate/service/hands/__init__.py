"""Enrolling, recognizing and looking after the site's hands."""
