"""Failures that users are expected to meet. Each message names the cause and the remedy."""

from stepgist.addresses import redacted


class StepgistError(Exception):
    """An expected failure, with a one-line message and a stable `code` for programs."""

    code = "error"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(redacted(" ".join(message.splitlines())))
        if code is not None:
            self.code = code


class InputError(StepgistError):
    """A video, transcript, image or manifest cannot be used."""

    code = "unreadable"


class ModelError(StepgistError):
    """A model cannot be found, downloaded or loaded."""

    code = "model-unavailable"


class StorageError(StepgistError):
    """A result or a cache entry cannot be written, as on a full disk."""

    code = "unwritable"


class UsageError(StepgistError):
    """A call or a setting is wrong."""

    code = "usage"
