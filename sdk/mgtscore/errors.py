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


class NotFoundError(MgtscoreError):
    """There is no such job."""

    status = "NOT_FOUND"


class JobError(MgtscoreError):
    """A job failed, was cancelled, or hasn't got as far as the call needs."""

    status = "ABORTED"


class ForbiddenError(MgtscoreError):
    """The server isn't set up to allow this."""

    status = "PERMISSION_DENIED"


class UnavailableError(MgtscoreError):
    """The server, its workers or its job store can't be reached."""

    status = "UNAVAILABLE"


class LimitError(MgtscoreError):
    """A request is larger, or the server busier, than the limits allow."""

    status = "RESOURCE_EXHAUSTED"


class DeadlineError(MgtscoreError):
    """The call's timeout passed."""

    status = "DEADLINE_EXCEEDED"


def error_for(status: str) -> type[MgtscoreError]:
    """The class that a gRPC status code's name stands for."""
    return next((e for e in MgtscoreError.__subclasses__() if e.status == status), MgtscoreError)


def first_line(error: BaseException) -> str:
    """Another library's error, cut to fit inside a sentence."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
