"""`mgtscore serve`: the gateway, with its Ray and its Redis."""

from ipaddress import ip_address
from pathlib import Path
from typing import Any

import click

from mgtscore_cli.options import DEFAULT_PORT, scoring_options, verdict_options


@click.command()
@click.option("--host", default="127.0.0.1", metavar="IP", show_default=True, help="Listen here.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="N",
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--insecure",
    is_flag=True,
    help="Allow a --host beyond loopback, though calls are neither encrypted nor authenticated.",
)
@click.option(
    "--data-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    metavar="DIR",
    help="Let clients submit the server's files under this folder. May be repeated.",
)
@click.option("--private", type=Path, hidden=True, help="The SDK's own server, in this folder.")
@scoring_options
@verdict_options
def serve(host: str, port: int, insecure: bool, private: Path | None, **options: Any) -> None:
    """Serve the gRPC API, and print its address once the model answers.

    Ray and Redis are private ones, unless their addresses are given. Ctrl-C stops it all; jobs
    that were running go on at the next start.
    """
    try:
        ip = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--host") from None
    if not ip.is_loopback and not insecure:
        raise click.UsageError(
            f"Anybody who reaches {host} could read every job. To allow that, add --insecure."
        )
    from mgtscore.installation import require_cluster_extra

    require_cluster_extra()
    from mgtscore_cli import serving

    if private:
        serving.serve_parent(private, options)
    else:
        serving.serve_all(f"[{ip}]:{port}" if ip.version == 6 else f"{ip}:{port}", options)
