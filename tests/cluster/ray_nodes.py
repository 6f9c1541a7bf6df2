"""A real Ray cluster on loopback, until standard input closes. Its head has no resources.

python ray_nodes.py WORKER_HOME: the two worker nodes have that as its MGTSCORE_HOME.
"""

import os
import sys

from ray.cluster_utils import Cluster

settings = {"node_ip_address": "127.0.0.1", "object_store_memory": 200 * 2**20}
cluster = Cluster(
    initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, **settings}
)
os.environ["MGTSCORE_HOME"] = sys.argv[1]
for _ in range(2):
    cluster.add_node(num_cpus=1, **settings)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
