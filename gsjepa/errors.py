"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input. The message names the file or value, the cause and the remedy."""
