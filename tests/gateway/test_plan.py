from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore_gateway.pool.plan import plan_slots
from mgtscore_workers.engines.devices import Device

COUNT = st.none() | st.integers(1, 20)


@given(st.lists(st.integers(1, 96), min_size=1, max_size=5), COUNT, COUNT)
def test_a_cpu_plan_fits_the_nodes_and_uses_them(cores, encoders, preparers):
    nodes = {"head": {}} | {f"node {n}": {"CPU": count} for n, count in enumerate(cores)}
    slots, reserved = plan_slots(nodes, "auto", encoders, preparers), Counter()
    for slot in slots:
        reserved[slot.node] += slot.cpus
    assert all(cpus == nodes[node]["CPU"] for node, cpus in reserved.items())
    lanes = [slot.device.lanes for slot in slots if slot.device]
    assert len(lanes) == min(encoders, sum(cores)) if encoders else sum(lanes) == sum(cores)
    assert min(lanes) > 0
    assert len(set(slots)) - len(lanes) == (preparers or len(lanes))


def test_a_new_node_disturbs_no_other():
    before = plan_slots({"b": {"CPU": 12}}, "cpu", None, None)
    assert set(before) < set(plan_slots({"a": {"CPU": 3}, "b": {"CPU": 12}}, "cpu", None, None))


def test_encoders_take_the_gpus_and_preparers_the_cores():
    slots = plan_slots({"gpu": {"CPU": 8, "GPU": 2}, "cpu": {"CPU": 64}}, "auto", None, None)
    assert [(s.node, s.device.kind) for s in slots if s.device] == [("gpu", "cuda")] * 2
    assert Counter(s.node for s in slots if not s.device and s.cpus) == {"gpu": 8, "cpu": 12}


@pytest.mark.parametrize(("resources", "device"), [({}, "auto"), ({"CPU": 2}, "cuda")])
def test_no_encoder_is_planned_that_could_only_wait(resources, device):
    assert not [s for s in plan_slots({"node": resources}, device, None, None) if s.device]


@pytest.mark.parametrize("encoders", [None, 2])
def test_encoders_that_call_a_server_reserve_nothing(encoders):
    remote = Device("remote", 4)
    slots = plan_slots({"head": {}, "gpu": {"CPU": 8, "GPU": 2}}, remote, encoders, None)
    assert [(s.cpus, s.device) for s in slots if s.device] == [(0, remote)] * (encoders or 1)
    assert sum(s.cpus for s in slots) == 8 - (encoders or 1)
