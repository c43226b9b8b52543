"""Errors that the user can mend. Each is one line that names the cause and the fix; the exit status is 2."""


def printable(text: str) -> str:
    """On one line, and without anything that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


class SegsparkError(Exception):
    """Something is wrong with the input, the settings or the place of the output."""

    def __str__(self) -> str:
        return printable(super().__str__())


class SettingsError(SegsparkError, ValueError):
    """A setting is unknown or has a value that it cannot take."""


class InputError(SegsparkError, ValueError):
    """The documents cannot be read, or cannot give what was asked of them."""


class MissingColumn(InputError):
    """The input lacks a `column` that was asked for. Spark hands on a task's error as text, which leaves it None."""

    def __init__(self, message: str, column: str | None = None) -> None:
        super().__init__(message)
        self.column = column


class OutputError(SegsparkError):
    """The result cannot be written where it was asked for."""


class ModelError(SegsparkError):
    """A stored model is missing, damaged or from a newer release."""
