import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore.errors import UnavailableError
from mgtscore_gateway.pool.plan import plan_actors


@given(st.lists(st.integers(1, 96), min_size=1, max_size=5), st.none() | st.integers(1, 20))
def test_a_cpu_plan_fits_the_nodes_and_uses_them(cores, preparers):
    plan = plan_actors([{}, *({"CPU": count} for count in cores)], None, preparers)
    ((device, reservation),) = set(plan.encoders)
    assert len(plan.encoders) <= sum(count // device.lanes for count in cores)
    assert len(plan.encoders) * device.lanes >= 0.9 * sum(cores)
    assert len(plan.preparers) == (preparers or len(plan.encoders))
    reserved = len(plan.encoders) * reservation.cpus + sum(each.cpus for each in plan.preparers)
    assert reserved <= sum(cores) + 1e-9


def test_encoders_take_the_gpus_and_preparers_the_cores():
    plan = plan_actors([{"CPU": 8, "GPU": 2}, {"CPU": 64}], None, None)
    assert [(device.kind, each.gpus) for device, each in plan.encoders] == [("cuda", 1)] * 2
    assert [each.cpus for each in plan.preparers] == [1] * 20


@pytest.mark.parametrize(("nodes", "encoders"), [([{}], None), ([{"CPU": 2}], 3)])
def test_a_plan_that_could_only_wait_is_refused(nodes, encoders):
    with pytest.raises(UnavailableError):
        plan_actors(nodes, encoders, None)
