"""A gateway's TLS and tokens, and the rule that only loopback may do without them."""

import os
import secrets
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc

from mgtscore.errors import InputError, naming_full_disk
from mgtscore.folders import state_folder, token_path
from mgtscore_gateway.jobs.format import LOCAL_OWNER
from mgtscore_gateway.service.access import Access, owner_name

_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class SecurityOptions:
    tls_cert: Path | None = None
    tls_key: Path | None = None
    token_file: Path | None = None
    insecure: bool = False


class Security:
    def __init__(self, options: SecurityOptions | None, *, is_loopback: bool) -> None:
        """Without options it is for a socket that only its user can reach."""
        owners = (
            {token: owner_name(token) for token in _tokens(options.token_file)} if options else {}
        )
        options = options or SecurityOptions(insecure=True)
        self.credentials = _credentials(options.tls_cert, options.tls_key)
        if not (is_loopback or options.insecure or (self.credentials and owners)):
            raise InputError(
                "Beyond loopback, anybody on the network could read every text and every job.",
                "Give --tls-cert, --tls-key and --token-file, or else --insecure.",
            )
        # New at each start: whoever takes the port later learns nothing from a client that calls.
        self._private_token = None if owners or options.insecure else secrets.token_urlsafe(32)
        if self._private_token:
            owners[self._private_token] = LOCAL_OWNER
        self.access = Access(owners or None)

    @contextmanager
    def token_on_file(self, port: str) -> Iterator[None]:
        """Where this user's clients find it, and no other user's."""
        path = token_path(port)
        path.unlink(missing_ok=True)  # A killed gateway's.
        if not self._private_token:
            yield
            return
        state_folder(path.parent.name)
        with naming_full_disk(path):
            path.touch(mode=0o600)
            path.write_text(self._private_token)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def _tokens(path: Path | None) -> list[str]:
    text = path.read_text("utf-8-sig", "replace") if path else os.environ.get("MGTSCORE_TOKEN", "")
    lines = [line.strip() for line in text.splitlines()]
    for number, line in enumerate(lines, 1):
        is_token = len(line) >= _SHORTEST_TOKEN and all("!" <= char <= "~" for char in line)
        if line and not line.startswith("#") and not is_token:
            raise InputError(
                f"{f'Line {number} of {path}' if path else 'MGTSCORE_TOKEN'} is no token.",
                f"Use {_SHORTEST_TOKEN} or more ASCII characters without spaces, "
                "as `openssl rand -hex 32` gives.",
            )
    tokens = [line for line in lines if line and not line.startswith("#")]
    if path and not tokens:
        raise InputError(f"{path} holds no token.", "Write one on each line.")
    return tokens


def _credentials(cert: Path | None, key: Path | None) -> grpc.ServerCredentials | None:
    if not cert and not key:
        return None
    if not cert or not key:
        raise InputError("TLS needs both --tls-cert and --tls-key.")
    try:
        # gRPC would only say that it can't listen.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise InputError(
            f"{cert} and {key} aren't a certificate and its key.",
            "Give both as PEM, and the key without a password.",
        ) from None
    return grpc.ssl_server_credentials([(key.read_bytes(), cert.read_bytes())])
