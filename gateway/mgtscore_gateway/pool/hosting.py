"""What a supervised pool's process runs. It alone pays for importing the model's code or Ray."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mgtscore_gateway.pool.pool import ClusterOptions, Pool
from mgtscore_workers.options import ModelOptions


@contextmanager
def open_workers(
    model: ModelOptions, cluster: ClusterOptions, folder: Path | None
) -> Iterator[Pool]:
    """`folder` is for a private Ray's sockets."""
    from mgtscore_gateway.pool.remote_device import find_remote_device
    from mgtscore_workers.detectors.judge_loading import given_thresholds
    from mgtscore_workers.scorer import Setup

    setup = Setup(model, given_thresholds(model), cluster.redis_url, cluster.stall_seconds)
    remote = find_remote_device(cluster)
    if cluster.ray_address is None:
        from mgtscore_gateway.pool.in_process import InProcessPool

        with closing(InProcessPool(setup, cluster.device, remote)) as local:
            yield local
        return
    from mgtscore_gateway.pool.ray_cluster import ray_cluster

    with ray_cluster(cluster.ray_address, folder, shows_output=False):
        # Not before: Ray reads its settings when it is imported.
        from mgtscore_gateway.pool.ray_pool import RayPool

        with closing(RayPool(setup, cluster, remote)) as pool:
            yield pool
