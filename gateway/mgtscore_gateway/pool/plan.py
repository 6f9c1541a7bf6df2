"""Which actors each node of a cluster gets, and what they reserve."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from mgtscore_workers.engines.devices import Device

# An encoder's cores share one copy of the weights, and one preparer keeps up with them.
_CORES_PER_ENCODER = 8
_PREPARERS_PER_GPU = 10

Role = Literal["encoder", "preparer", "express"]


@dataclass(frozen=True)
class Slot:
    node: str
    number: int
    cpus: int
    device: Device | None = None
    """An encoder's. A preparer has none."""
    is_express: bool = False
    """Whether it is a preparer that is kept free for small online calls."""

    @property
    def role(self) -> Role:
        return "encoder" if self.device else "express" if self.is_express else "preparer"


def plan_slots(
    nodes: Mapping[str, Mapping[str, float]],
    device: str | Device,
    encoders: int | None,
    preparers: int | None,
) -> list[Slot]:
    """From each node's Ray resources. It gives fewer encoders than asked if no more fit.

    `device` is a kind of device, or a remote one that all the encoders share.
    """
    cores, gpus = (
        {node: int(nodes[node].get(resource, 0)) for node in sorted(nodes)}
        for resource in ("CPU", "GPU")
    )
    if isinstance(device, Device):
        return _accelerated(device, _dealt(encoders or 1, cores), cores, preparers)
    if device == "cuda" or (device == "auto" and any(gpus.values())):
        placed = _dealt(encoders or sum(gpus.values()), gpus)
        return _accelerated(Device("cuda"), placed, cores, preparers)
    usual = {node: -(-count // _CORES_PER_ENCODER) for node, count in cores.items()}
    placed = _dealt(encoders, cores) if encoders else +Counter(usual)
    slots = []
    for node, count in placed.items():
        for number in range(count):
            lanes = (cores[node] + number) // count
            slots.append(Slot(node, number, lanes, Device("cpu", lanes)))
    # On CPUs preparing is a few percent of the work, so it shares the encoders' cores.
    return slots + _preparers(preparers or len(slots), placed, 0)


def express_slots(slots: list[Slot]) -> list[Slot]:
    """One beside the first encoder. In a busy preparer, a call would keep waiting for the GIL."""
    return [Slot(slot.node, 0, 0, is_express=True) for slot in slots[:1] if slot.device]


def _accelerated(
    device: Device, placed: Mapping[str, int], cores: Mapping[str, int], preparers: int | None
) -> list[Slot]:
    """These encoders mostly wait, and leave the cores to the preparers."""
    slots = [Slot(node, number, 0, device) for node in placed for number in range(placed[node])]
    spare = sum(cores.values()) - len(slots)
    preparers = preparers or max(1, min(spare, _PREPARERS_PER_GPU * len(slots)))
    return slots + _preparers(preparers, cores, int(preparers <= sum(cores.values())))


def _preparers(count: int, shares: Mapping[str, int], cpus: int) -> list[Slot]:
    rounds = -(-count // max(1, sum(shares.values())))
    placed = _dealt(count, {node: share * rounds for node, share in shares.items()})
    return [Slot(node, number, cpus) for node in placed for number in range(placed[node])]


def _dealt(count: int, room: Mapping[str, int]) -> Counter[str]:
    """One to each node in turn, while it has room."""
    turns = sorted((turn, node) for node, most in room.items() for turn in range(most))
    return Counter(node for _, node in turns[:count])
