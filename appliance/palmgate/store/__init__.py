"""The state on disk: database, keys and audit log."""
