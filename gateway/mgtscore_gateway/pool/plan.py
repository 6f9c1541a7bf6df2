"""How many actors of each kind a cluster gets, and what each one reserves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mgtscore.errors import UnavailableError
from mgtscore_workers.engines.devices import Device

# An encoder's cores share one copy of the weights, and one preparer keeps up with them.
_CORES_PER_ENCODER = 8
_PREPARERS_PER_GPU = 10
# On CPUs preparing is a few percent of the work, so it gets a slice of the encoders' cores.
_PREPARER_SLICE = 0.05


@dataclass(frozen=True)
class Reservation:
    cpus: float
    gpus: int = 0


@dataclass(frozen=True)
class Plan:
    encoders: list[tuple[Device, Reservation]]
    preparers: list[Reservation]


def plan_actors(
    nodes: Sequence[Mapping[str, float]], encoders: int | None, preparers: int | None
) -> Plan:
    """From each node's Ray resources. Encoders go on the GPUs if there are any."""
    cores = [int(node.get("CPU", 0)) for node in nodes]
    gpus = sum(int(node.get("GPU", 0)) for node in nodes)
    if not sum(cores):
        raise UnavailableError("No node of the Ray cluster has a CPU.", "Add a worker node.")
    most, unit = (gpus, "GPUs") if gpus else (sum(cores), "cores")
    if encoders and encoders > most:
        raise UnavailableError(
            f"{encoders} encoders need as many {unit}, and Ray has {most}.", "Lower --encoders."
        )
    if gpus:
        count = encoders or gpus
        preparers = preparers or max(1, min(sum(cores) - count, _PREPARERS_PER_GPU * count))
        on_gpu = Device("cuda"), Reservation(0, gpus=1)
        return Plan([on_gpu] * count, [Reservation(min(1, sum(cores) / preparers))] * preparers)
    lanes, count = _cpu_encoders(cores, encoders)
    preparers = preparers or count
    on_cpu = Device("cpu", lanes), Reservation(lanes - _PREPARER_SLICE)
    # Rounded down to what Ray can count, so that they all fit in the slices left over.
    share = int(_PREPARER_SLICE * 1000) // -(-preparers // count) / 1000
    return Plan([on_cpu] * count, [Reservation(share)] * preparers)


def _cpu_encoders(cores: list[int], wanted: int | None) -> tuple[int, int]:
    """Their cores and their number. All are alike, as each gets an equal share of the inputs."""

    def fitting(lanes: int) -> int:
        return sum(node // lanes for node in cores)

    if wanted:
        return max(n for n in range(1, max(cores) + 1) if fitting(n) >= wanted), wanted
    sizes = range(1, _CORES_PER_ENCODER + 1)
    # Leaving a core in ten idle is better than a copy of the weights for every core.
    lanes = max(n for n in sizes if n * fitting(n) >= 0.9 * sum(cores))
    return lanes, fitting(lanes)
