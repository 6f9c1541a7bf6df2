"""Where a client's calls go."""

from collections.abc import Mapping

from mgtscore.client.private_server import PrivateServer, ServerOption
from mgtscore.errors import InputError
from mgtscore.wire import GRPC_OPTIONS

# A proxy named in the environment would get the texts, even those meant for this machine.
CHANNEL_OPTIONS = [*GRPC_OPTIONS, ("grpc.enable_http_proxy", 0)]


class Endpoint:
    """The given address, or that of a private server which starts when it is first needed."""

    def __init__(self, address: str | None, server_options: Mapping[str, ServerOption]) -> None:
        if address is not None and server_options:
            raise InputError(
                f"{', '.join(server_options)} can't be chosen for the server at {address}.",
                "Give them to `mgtscore serve`, or leave out the address.",
            )
        self._address = address
        self._server_options = server_options
        self._server: PrivateServer | None = None

    @property
    def address(self) -> str:
        if self._address is None:
            self._server = PrivateServer(self._server_options)
            self._address = self._server.address
        return self._address

    def close(self) -> None:
        if self._server:
            self._server.stop()
