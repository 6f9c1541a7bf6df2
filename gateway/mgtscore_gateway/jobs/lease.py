"""Which gateway runs a job. It saves work, and no result depends on it: two may run one job."""

import os
import secrets
import socket
import time

import psutil

from mgtscore_gateway.jobs.format import Holder, Progress

LEASE_SECONDS = 20


class Leases:
    """One gateway's view. It times the others' silence by its own clock, not by theirs."""

    def __init__(self) -> None:
        self.own = Holder(secrets.token_hex(8), socket.gethostname(), os.getpid())
        self._heard: dict[str, tuple[Holder, int, float]] = {}

    def is_free(self, job_id: str, progress: Progress | None, *, can_score: bool) -> bool:
        holder = progress and progress.holder
        if not progress or not holder or holder == self.own or self._has_died(holder):
            return True
        now = time.monotonic()
        if self._heard.get(job_id, ())[:2] != (holder, progress.beat):
            self._heard[job_id] = holder, progress.beat, now
        return now - self._heard[job_id][2] >= LEASE_SECONDS or (progress.is_stuck and can_score)

    def forget(self, job_id: str) -> None:
        self._heard.pop(job_id, None)

    def _has_died(self, holder: Holder) -> bool:
        if holder.host != self.own.host:
            return False
        try:
            return psutil.Process(holder.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return True
