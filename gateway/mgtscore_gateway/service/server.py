"""The gRPC server, with standard health checks and reflection."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mgtscore.errors import UnavailableError
from mgtscore.v1 import jobs_pb2_grpc, scoring_pb2_grpc
from mgtscore.wire import GRPC_OPTIONS
from mgtscore_gateway.jobs.manager import Jobs
from mgtscore_gateway.pool import Pool
from mgtscore_gateway.service.data_roots import DataRoots
from mgtscore_gateway.service.jobs import JobService
from mgtscore_gateway.service.scoring import ScoringService
from mgtscore_workers.store import Store

SCORING = "mgtscore.v1.ScoringService"
JOBS = "mgtscore.v1.JobService"

# Each open call has a thread: one that had to wait for a thread could wait behind idle streams.
_OPEN_CALLS = 1024
_GRACE_SECONDS = 2


class Gateway:
    """Takes its address at once, so that a busy port is found before a model is loaded."""

    def __init__(self, address: str) -> None:
        # With port reuse, a second gateway would silently take half of the first one's calls.
        options = [*GRPC_OPTIONS, ("grpc.so_reuseport", 0)]
        self._server = grpc.server(
            ThreadPoolExecutor(_OPEN_CALLS, "call"),
            options=options,
            maximum_concurrent_rpcs=_OPEN_CALLS,
        )
        self._health = health.HealthServicer()
        try:
            port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise UnavailableError(
                f"Can't listen on {address}.", "If it is in use, choose another --port."
            ) from None
        is_socket = address.startswith("unix:")
        self.address = address if is_socket else f"{address.rpartition(':')[0]}:{port}"

    @contextmanager
    def serving(self, pool: Pool, store: Store, data_roots: Sequence[Path] = ()) -> Iterator[None]:
        with closing(Jobs(store, pool)) as jobs, closing(ScoringService(pool)) as scoring:
            server, job_service = self._server, JobService(jobs, pool, DataRoots(data_roots))
            scoring_pb2_grpc.add_ScoringServiceServicer_to_server(scoring, server)
            jobs_pb2_grpc.add_JobServiceServicer_to_server(job_service, server)
            health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
            names = [SCORING, JOBS, health.SERVICE_NAME, reflection.SERVICE_NAME]
            reflection.enable_server_reflection(names, server)
            self._health.set(JOBS, health_pb2.HealthCheckResponse.SERVING)
            self.report_scoring(serving=False)
            jobs.resume()
            server.start()
            try:
                yield
            finally:
                self._health.enter_graceful_shutdown()
                server.stop(_GRACE_SECONDS).wait()

    def report_scoring(self, *, serving: bool) -> None:
        states = health_pb2.HealthCheckResponse
        self._health.set(SCORING, states.SERVING if serving else states.NOT_SERVING)
