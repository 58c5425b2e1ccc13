"""The root of every error that is reported to a user in one line."""


class PalmgateError(Exception):
    """Its message names the cause, and the remedy where there is one."""


class UnconfirmedError(PalmgateError):
    """The change is so sweeping that it must be asked for again. The message says what it does."""
