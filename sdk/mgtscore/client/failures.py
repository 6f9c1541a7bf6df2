"""From a failed gRPC call to an error that names the cause and the remedy."""

from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from mgtscore.errors import BusyError, MgtscoreError, NotReadyError, UnavailableError, error_for

# For failures that gRPC reports itself, where the server had no say.
_EXPLANATIONS = {
    grpc.StatusCode.DEADLINE_EXCEEDED: (
        "{address} didn't answer in time",
        "Allow a longer timeout, or submit a job.",
    ),
    grpc.StatusCode.RESOURCE_EXHAUSTED: (
        "The call is more than {address} takes",
        "Send less at once.",
    ),
    grpc.StatusCode.UNIMPLEMENTED: (
        "{address} doesn't know this call",
        "Check that it is an mgtscore server of this version.",
    ),
}
_OTHERWISE = ("The call to {address} failed", "See the server's log.")


class UnreachableError(UnavailableError):
    """The connection failed, or broke."""


def explained(call: Any, address: str) -> MgtscoreError:
    code, details = call.code(), call.details()
    error, info = error_for(code.name), error_details_pb2.ErrorInfo()
    for key, value in call.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            parts = status_pb2.Status.FromString(value).details
            if any(part.Is(error_details_pb2.RetryInfo.DESCRIPTOR) for part in parts):
                error = NotReadyError if error is UnavailableError else BusyError
            if any(part.Unpack(info) for part in parts):
                return error(info.metadata["cause"], info.metadata["remedy"])
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return UnreachableError(
            f"No mgtscore server answers at {address} ({details}).",
            "Check the address, or start one with `mgtscore serve`. A server with TLS may need "
            "--ca-cert, and one without it on another machine needs --insecure.",
        )
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "Concurrent RPC" in details:
        return BusyError(f"{address} has too many open calls.", "Try again shortly.")
    cause, remedy = _EXPLANATIONS.get(code, _OTHERWISE)
    return error(f"{cause.format(address=address)} ({details}).", remedy)
