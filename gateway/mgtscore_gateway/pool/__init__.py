"""Pools of workers: Ray actors, or threads of this process."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from mgtscore_gateway.pool.in_process import InProcessPool
from mgtscore_gateway.pool.pool import Pool
from mgtscore_gateway.pool.ray_cluster import PRIVATE, ray_cluster
from mgtscore_workers.cache.private_redis import private_redis
from mgtscore_workers.cache.redis_cache import require_redis
from mgtscore_workers.engines.devices import core_count, gpu_count
from mgtscore_workers.options import ModelOptions

__all__ = ["PRIVATE", "ClusterOptions", "Pool", "open_pool", "ray_pays"]

# One process prepares text for about this many encoding cores before its GIL is the limit.
_CORES_FOR_ONE_PROCESS = 16
# Less input is scored in about the time that Ray takes to start.
_BYTES_WORTH_A_CLUSTER = 20 * 2**20


@dataclass(frozen=True)
class ClusterOptions:
    ray_address: str | None = None
    """None scores in this process, and PRIVATE on a Ray of its own."""
    redis_url: str | None = None
    """None starts a private Redis."""
    no_cache: bool = False
    encoders: int | None = None
    preparers: int | None = None


def ray_pays(input_bytes: int) -> bool:
    """Whether this machine has more to give than one process can use."""
    is_large = input_bytes >= _BYTES_WORTH_A_CLUSTER
    return is_large and (core_count() > _CORES_FOR_ONE_PROCESS or gpu_count() > 0)


@contextmanager
def open_pool(model: ModelOptions, cluster: ClusterOptions) -> Iterator[Pool]:
    """A pool with its Ray and its Redis. Whatever was started for it stops with it."""
    with ExitStack() as stack:
        redis_url = None if cluster.no_cache else cluster.redis_url
        if redis_url:
            require_redis(redis_url)
        elif not cluster.no_cache:
            redis_url = stack.enter_context(private_redis())
        pool: Pool
        if cluster.ray_address is None:
            pool = InProcessPool(model, redis_url)
        else:
            stack.enter_context(ray_cluster(cluster.ray_address))
            # Not before: Ray reads its settings when it is imported.
            from mgtscore_gateway.pool.ray_pool import RayPool

            pool = RayPool(model, redis_url, cluster.encoders, cluster.preparers)
        yield stack.enter_context(closing(pool))
