"""Simulated devices, and generated hands to lay on them."""
