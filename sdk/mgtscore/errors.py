"""Errors that name a cause and a remedy, and keep both across processes and the network."""

from typing import ClassVar


class MgtscoreError(Exception):
    """The base of every error that mgtscore raises on purpose."""

    status: ClassVar[str] = "INTERNAL"
    """The name of the gRPC status code that carries this error."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class InputError(MgtscoreError):
    """A file, a text or an option can't be used as given."""

    status = "INVALID_ARGUMENT"


class ModelError(MgtscoreError):
    """The model can't be found, loaded or interpreted."""

    status = "FAILED_PRECONDITION"
