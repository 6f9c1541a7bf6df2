"""From a failed gRPC call to an error that names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from mgtscore.errors import MgtscoreError, error_for

# For failures that gRPC reports itself, where the server had no say.
_EXPLANATIONS = {
    grpc.StatusCode.UNAVAILABLE: (
        "No mgtscore server answers at {address}",
        "Check the address, or start one with `mgtscore serve`.",
    ),
    grpc.StatusCode.DEADLINE_EXCEEDED: (
        "{address} didn't answer in time",
        "Allow a longer timeout, or submit a job.",
    ),
    grpc.StatusCode.RESOURCE_EXHAUSTED: (
        "The call is more than {address} takes",
        "Send less at once, or try again later.",
    ),
    grpc.StatusCode.UNIMPLEMENTED: (
        "{address} doesn't know this call",
        "Check that it is an mgtscore server of this version.",
    ),
}
_OTHERWISE = ("The call to {address} failed", "See the server's log.")


@contextmanager
def explained(address: str) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as failure:
        raise _error(failure, address) from None


def _error(call: Any, address: str) -> MgtscoreError:
    error = error_for(call.code().name)
    info = error_details_pb2.ErrorInfo()
    for key, value in call.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            details = status_pb2.Status.FromString(value).details
            if any(detail.Unpack(info) for detail in details):
                return error(info.metadata["cause"], info.metadata["remedy"])
    cause, remedy = _EXPLANATIONS.get(call.code(), _OTHERWISE)
    return error(f"{cause.format(address=address)} ({call.details()}).", remedy)
