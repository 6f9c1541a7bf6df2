import os

import pytest

from mgtscore import ModelInfo
from mgtscore_cli.benchmark import clusters
from mgtscore_cli.benchmark.clusters import Cluster, Workers

MODEL = ModelInfo("a model", "machine", "repair", "onnx-cpu", "int8", 512, 0, "")


@pytest.mark.parametrize(("cores", "fewer"), [(1, []), (2, [1]), (6, [1, 3]), (64, [1, 16, 32])])
def test_at_most_three_smaller_clusters_are_started(cores, fewer):
    assert Workers("cores", cores).fewer == fewer


def test_a_smaller_cluster_is_started_on_fewer_cores_at_the_same_precision(monkeypatch):
    monkeypatch.setattr(clusters, "Client", lambda **options: (os.sched_getaffinity(0), options))
    before = os.sched_getaffinity(0)
    cores, options = Cluster({"server": None}, {"encoders": 4}).smaller(Workers("cores", 1), MODEL)
    assert (len(cores), options) == (1, {"encoders": 1, "precision": "int8"})
    assert os.sched_getaffinity(0) == before


@pytest.mark.parametrize("settings", [{"ray_address": "auto"}, {"triton": "127.0.0.1:8001"}])
def test_the_workers_of_others_are_not_varied(settings):
    assert Cluster({"server": None}, settings).workers(MODEL) is None
