"""A whole benchmark, part after part, within its time."""

import logging
from datetime import UTC, datetime

from mgtscore import Client
from mgtscore.errors import NotReadyError
from mgtscore.metrics import is_labelled
from mgtscore_cli.benchmark.clusters import Cluster, Workers
from mgtscore_cli.benchmark.latency import measure_latency
from mgtscore_cli.benchmark.quality import measure_quality
from mgtscore_cli.benchmark.report import Report, Scaling, Size
from mgtscore_cli.benchmark.texts import Texts
from mgtscore_cli.benchmark.throughput import Jobs

log = logging.getLogger(__name__)

# Shares of the time. The rest is for the trial jobs that size the timed ones.
_COLD, _WARM, _QUALITY, _LATENCY, _SCALING = 0.13, 0.03, 0.1, 0.55, 0.12
_BRIEF_SECONDS = 1
_CPU_ENGINES = ("onnx-cpu", "torch-cpu")


def measure(cluster: Cluster, texts: Texts, seconds: float, *, scales: bool) -> Report:
    if not cluster.address:
        log.info("Starting a private cluster.")
    with cluster.connect() as client:
        report = _measure_one(client, cluster.address, texts, seconds)
    if not (workers := cluster.workers(report.model)):
        report.notes.append(
            "Only a private cluster's workers can be varied. For scaling, run this again at each "
            "size of your cluster, and compare the cold jobs."
        )
    elif scales and workers.fewer:
        report.scaling = _measure_scaling(cluster, workers, report, texts, seconds * _SCALING)
    return report


def _measure_one(client: Client, address: str | None, texts: Texts, seconds: float) -> Report:
    if (info := client.info()).waiting:
        raise NotReadyError(f"The server can't score just now. {info.waiting}", "Try again later.")
    log.info("Timing a job of new texts.")
    jobs, now = Jobs(client, texts), datetime.now(UTC)
    cold = jobs.cold(seconds * _COLD)
    report = Report(
        time=now,
        server=address,
        version=info.version,
        model=info.model,
        corpus=texts.name.encode(errors="replace").decode(),
        cold=cold,
        notes=[],
    )
    if info.model.engine not in _CPU_ENGINES:
        report.notes.append(
            "`encode` runs on other hardware than the other stages. Whichever side keeps all of "
            "its workers busy is the limit, even with the smaller share."
        )
    if info.cache:
        log.info("Timing a job that the cache answers.")
        report.warm = jobs.warm(seconds * _WARM)
    else:
        report.notes.append("The server has no cache, so there is no warm job.")
    if brief := [name for name, job in report.jobs.items() if job.seconds < _BRIEF_SECONDS]:
        report.notes.append(
            f"A job as short as the {' or the '.join(brief)} one spends much of its time "
            "starting, so a longer one goes faster. Raise --seconds."
        )
    pace = cold.documents_per_second
    if is_labelled(texts.sample.column_names):
        log.info("Scoring labelled texts.")
        sample = texts.sample[: max(1, min(round(pace * seconds * _QUALITY), cold.documents))]
        report.quality = measure_quality(client, sample, report.notes)
    log.info("Timing online calls at rising rates.")
    report.latency = measure_latency(client, texts, pace, seconds * _LATENCY, report.notes)
    return report


def _measure_scaling(
    cluster: Cluster, workers: Workers, report: Report, texts: Texts, seconds: float
) -> Scaling:
    paces = {}
    for number in workers.fewer:
        log.info("Timing a cluster with %d of the %d %s.", number, workers.number, workers.unit)
        with cluster.smaller(workers._replace(number=number), report.model) as client:
            job = Jobs(client, texts).cold(seconds / len(workers.fewer))
        paces[number] = job.documents_per_second
    paces[workers.number] = report.cold.documents_per_second
    return Scaling(workers.unit, [Size(n, pace, pace / paces[1]) for n, pace in paces.items()])
