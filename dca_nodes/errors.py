"""The two ways a command fails. Each message names the cause and the fix."""


class BadInput(ValueError):
    """A file, option or value that the user gave cannot be used. Commands exit with 2."""


class Failure(RuntimeError):
    """The input was fine, but something outside it went wrong. Commands exit with 1."""
