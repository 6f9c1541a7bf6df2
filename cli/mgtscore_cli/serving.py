"""The life of a gateway process."""

import json
import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any

import click

from mgtscore.errors import MgtscoreError, UnavailableError
from mgtscore.folders import state_folder
from mgtscore_cli.options import picked
from mgtscore_gateway.jobs.scratch import scratch_store
from mgtscore_gateway.pool import PRIVATE, ClusterOptions, Pool, open_pool
from mgtscore_gateway.service.server import Gateway
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.store import Store

log = logging.getLogger(__name__)

_CHECK_SECONDS = 2
_RETRY_SECONDS = 10


def serve_all(address: str, options: Mapping[str, Any]) -> None:
    def announce(bound: str, pool: Pool) -> None:
        model = pool.model()
        log.info("Serving %s (%s, %s) on %s.", model.name, model.engine, model.precision, bound)
        click.echo(bound, sys.__stdout__)

    _serve(address, Store(str(options["job_store"] or state_folder("jobs"))), options, announce)


def serve_parent(folder: Path, options: Mapping[str, Any]) -> None:
    """For the SDK: on a socket in `folder`, until standard input closes."""

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGINT)

    def announce(bound: str, pool: Pool) -> None:
        click.echo(json.dumps({"address": bound}), sys.__stdout__)

    Thread(target=stop_with_parent, daemon=True).start()
    try:
        with scratch_store(options["job_store"]) as store:
            _serve(f"unix:{folder}/grpc.sock", store, options, announce)
    except MgtscoreError as error:
        click.echo(
            json.dumps({"status": error.status, "cause": error.cause, "remedy": error.remedy})
        )
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _serve(
    address: str, store: Store, options: Mapping[str, Any], announce: Callable[[str, Pool], None]
) -> None:
    gateway = Gateway(address)
    cluster = picked(ClusterOptions, options)
    cluster = replace(cluster, ray_address=cluster.ray_address or PRIVATE)
    with suppress(KeyboardInterrupt), open_pool(picked(ModelOptions, options), cluster) as pool:
        if cluster.ray_address == PRIVATE or address.startswith("unix:"):
            pool.model()
        with gateway.serving(pool, store, options["data_root"]):
            _await_model(pool, gateway.address)
            gateway.report_scoring(serving=True)
            announce(gateway.address, pool)
            # A joined cluster may get new nodes. A private one is gone for good.
            while (has_nodes := pool.has_nodes()) or cluster.ray_address != PRIVATE:
                gateway.report_scoring(serving=has_nodes)
                time.sleep(_CHECK_SECONDS)
            raise UnavailableError("The private Ray has died.", "Start the server again.")


def _await_model(pool: Pool, address: str) -> None:
    """A joined cluster's nodes may yet be mended. Meanwhile, calls and jobs fail with the cause."""
    reported = ""
    while True:
        try:
            pool.model()
            return
        except MgtscoreError as error:
            if str(error) != reported:
                reported = str(error)
                log.error("%s Until then, nothing can be scored on %s.", error, address)
            time.sleep(_RETRY_SECONDS)
