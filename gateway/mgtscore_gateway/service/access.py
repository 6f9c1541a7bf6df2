"""Who may call, and so whose jobs they see."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import grpc

from mgtscore.errors import AuthenticationError
from mgtscore_gateway.service.failures import reported

ANONYMOUS = "anonymous"

_OPEN_SERVICES = "/grpc.health.", "/grpc.reflection."


def owner_name(token: str) -> str:
    """Jobs record this, and not the token."""
    return hashlib.sha256(f"owner {token}".encode()).hexdigest()[:32]


class Access(grpc.ServerInterceptor):
    def __init__(self, owners: Mapping[str, str] | None) -> None:
        """From each token to its owner. None lets anybody in, as one owner."""
        # Looked up by their hashes, so that the time taken tells nothing of a token.
        self._owners = owners and {owner_name(token): name for token, name in owners.items()}

    def owner(self, context: grpc.ServicerContext) -> str:
        if (owner := self._find(context.invocation_metadata())) is None:
            raise AuthenticationError(
                "The call has no token that this server knows.",
                "Set MGTSCORE_TOKEN or, for a server of your own, use its MGTSCORE_HOME.",
            )
        return owner

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        if details.method.startswith(_OPEN_SERVICES) or self._find(details.invocation_metadata):
            return continuation(details)
        # As a stream, so that the request is never read.
        return grpc.stream_unary_rpc_method_handler(self._refuse)

    def _refuse(self, requests: object, context: grpc.ServicerContext) -> None:
        with reported(context):
            self.owner(context)

    def _find(self, metadata: Iterable[tuple[str, str | bytes]] | None) -> str | None:
        if self._owners is None:
            return ANONYMOUS
        scheme, _, token = str(dict(metadata or ()).get("authorization", "")).partition(" ")
        return self._owners.get(owner_name(token.strip())) if scheme.lower() == "bearer" else None
