"""Failures that the user can mend. Their message is one line that names the cause."""


class RipplerankError(Exception):
    """The base of every expected failure. Anything else that is raised is a bug."""


class InputError(RipplerankError, ValueError):
    """A file, a request or a setting cannot be used."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class UnavailableError(RipplerankError):
    """Kafka or the store cannot be reached. Trying again later may work."""


class FencedError(RipplerankError):
    """Another process has taken the board, so this one may no longer write it."""


class StateLostError(RipplerankError):
    """The store no longer holds this writer's last commit: it was wiped or rolled back."""


class StateError(RipplerankError):
    """Stored state cannot be used. It is left as it is."""
