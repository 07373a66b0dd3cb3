"""The errors whose messages are written for the analyst, not the programmer."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause."""


class InsufficientData(InputError):
    """Sound data that cannot serve an analysis. The message says what is missing."""
