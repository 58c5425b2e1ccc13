"""The commands, and the assembly of the daemon."""
