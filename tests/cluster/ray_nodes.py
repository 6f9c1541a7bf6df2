"""A real Ray cluster on loopback, until standard input closes. Its head has no resources.

python ray_nodes.py WORKER_HOME PORT: the worker nodes have that as their MGTSCORE_HOME. It obeys
the lines "head", which replaces the whole cluster with a bare head, and "node", which adds one.
"""

import os
import sys

from ray.cluster_utils import Cluster

os.environ["MGTSCORE_HOME"] = sys.argv[1]
settings = {"node_ip_address": "127.0.0.1", "object_store_memory": 200 * 2**20}
head = {"num_cpus": 0, "include_dashboard": False, "gcs_server_port": int(sys.argv[2])}
nodes = []


def stop_all():
    while nodes:
        nodes.pop().kill_all_processes(check_alive=False, allow_graceful=False, wait=True)


for line in sys.stdin:
    if line.strip() == "head":
        stop_all()
        cluster = Cluster(shutdown_at_exit=False)
    own = head if line.strip() == "head" else {"num_cpus": 1}
    nodes.append(cluster.add_node(wait=False, **own, **settings))
    print("done", flush=True)
stop_all()
