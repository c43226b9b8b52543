"""Errors that the user can mend, or wait out. Each is one line that names the cause and the fix."""

import errno

_NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)
_BAD_PATH = (errno.ENOENT, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL)
# Stores and Hadoop give no number, only a sentence.
_REFUSALS = ("denied", "forbidden", "permission", "credentials", "not exist", "notfound", "no_such", "nosuch")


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


class TemporaryError(SegsparkError):
    """The same call may succeed later, as when another run holds the output or a store does not answer."""


class InputUnavailable(InputError, TemporaryError):
    """The input cannot be read just now."""


class OutputUnavailable(OutputError, TemporaryError):
    """The output cannot be written just now."""


def is_temporary(error: OSError) -> bool:
    """Whether a file system failed, as opposed to refusing a path or its user."""
    if error.errno:
        return error.errno not in _NOT_ALLOWED + _BAD_PATH
    return type(error) is OSError and not any(word in str(error).lower() for word in _REFUSALS)
