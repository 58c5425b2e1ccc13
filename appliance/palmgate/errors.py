"""The root of every error that is reported to a user in one line."""


class PalmgateError(Exception):
    """Its message names the cause, and the remedy where there is one."""
