"""A connection that breaks."""

import socket
from contextlib import suppress
from threading import Thread


class Proxy:
    """Forwards to a server on loopback, and cuts each connection after so many bytes one way."""

    def __init__(self, address, bytes_per_connection):
        host, _, port = address.rpartition(":")
        self._target, self._allowed = (host, int(port)), bytes_per_connection
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.breaks = 0

    def __enter__(self):
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._sockets.append(self._listener)
        self.break_all()

    def break_all(self):
        while self._sockets:
            with suppress(OSError, IndexError), self._sockets.pop() as each:
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = [self._listener.accept()[0], socket.create_connection(self._target)]
                self._sockets += ends
                for pair in ends, ends[::-1]:
                    Thread(target=self._forward, args=pair, daemon=True).start()

    def _forward(self, source, sink):
        left = self._allowed
        with suppress(OSError):
            while data := source.recv(2**16):
                if (left := left - len(data)) < 0:
                    self.breaks += 1
                    self.break_all()
                sink.sendall(data)
