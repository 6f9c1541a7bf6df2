"""Calls that are tried again while the server is busy or away. Any thread may make them."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from threading import Lock, Timer
from typing import Any, NamedTuple

import grpc

from mgtscore.client.endpoint import Endpoint
from mgtscore.client.failures import UnreachableError, explained
from mgtscore.client.scope import Backoff, Scope
from mgtscore.errors import AuthenticationError, MgtscoreError
from mgtscore.v1 import jobs_pb2_grpc, scoring_pb2_grpc


class _Channel:
    """One process's: a forked child can't use its parent's."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.grpc: grpc.Channel | None = None
        self.methods: dict[str, Any] = {}


class _Call(NamedTuple):
    method: str
    request: Any
    scope: Scope
    backoff: Backoff
    reply: Future[Any]

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):  # Its caller has cancelled it.
            self.reply.set_exception(error)


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._channels: dict[int, _Channel] = {}
        self._has_answered = self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        if (own := self._channels.get(os.getpid())) and own.grpc:
            own.grpc.close()
        self.endpoint.close()

    def call(self, method: str, request: Any, timeout: float | None = None) -> Any:
        with Scope(timeout) as scope:
            return self.start(method, request, scope).result()

    def start(self, method: str, request: Any, scope: Scope) -> Future[Any]:
        call = _Call(method, request, scope, Backoff(scope), Future())
        self._attempt(call)
        return call.reply

    def stream(self, method: str, request: Any, scope: Scope) -> Iterator[Any]:
        """After a break it sends `request` again, which the caller may have moved on."""
        backoff = Backoff(scope)
        with scope:
            while True:
                metadata = self.endpoint.metadata()
                call = self._method(method)(request, scope.seconds_left, metadata)
                scope.hold(call)
                try:
                    for response in call:
                        self._has_answered, backoff = True, Backoff(scope)
                        yield response
                    return
                except grpc.RpcError:
                    pass
                scope.cancelled.wait(self._delay(call, metadata, backoff))

    def _attempt(self, call: _Call) -> None:
        try:
            metadata = self.endpoint.metadata()
            sent = self._method(call.method).future(call.request, call.scope.seconds_left, metadata)
        except (MgtscoreError, ValueError) as error:
            call.fail(error)
            return
        call.scope.hold(sent)
        sent.add_done_callback(partial(self._settle, call, metadata))

    def _settle(self, call: _Call, metadata: object, sent: Any) -> None:
        try:
            if sent.code() is grpc.StatusCode.OK:
                self._has_answered = True
                call.reply.set_result(sent.result())
            else:
                timer = Timer(self._delay(sent, metadata, call.backoff), self._attempt, [call])
                timer.daemon = True
                timer.start()
        except Exception as error:
            call.fail(error)

    def _delay(self, call: Any, metadata: object, backoff: Backoff) -> float:
        error = explained(call, self.endpoint.address)
        if isinstance(error, AuthenticationError) and metadata != self.endpoint.metadata():
            return 0  # The gateway has just started again.
        # A server that has never answered is more likely a wrong address than one that restarts.
        self._has_answered |= not isinstance(error, UnreachableError)
        may_return = self._has_answered and not self._is_closed and not self.endpoint.is_private
        return backoff.delay_after(error, may_return=may_return)

    def _method(self, name: str) -> Any:
        if self._is_closed:
            raise MgtscoreError("The client is closed.", "Make a new one.")
        own = self._channels.setdefault(os.getpid(), _Channel())
        with own.lock:
            if own.grpc is None:
                own.grpc = self.endpoint.open_channel()
                stubs = scoring_pb2_grpc.ScoringServiceStub, jobs_pb2_grpc.JobServiceStub
                for stub in stubs:
                    own.methods |= vars(stub(own.grpc))
        return own.methods[name]
