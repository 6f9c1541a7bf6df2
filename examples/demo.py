"""Scores demo.csv through a private gateway, Ray and Redis, and prints its metrics."""

import sys
from pathlib import Path

import mgtscore
from mgtscore.report import render_metrics


def main() -> None:
    print("Starting a gateway, Ray and Redis.", file=sys.stderr)
    with mgtscore.Client(ray_address="local") as client:
        job = client.submit(Path(__file__).with_name("demo.csv"))
        status = job.wait()
        metrics = job.metrics()
    tally, model = status.tally, status.model
    print(f"{model.name} ({model.engine}, {model.precision})")
    print(
        f"{tally.documents} documents: {tally.encoded} encoded, {tally.cache_hits} cache hits, "
        f"{tally.duplicates} duplicates\n"
    )
    print(render_metrics(metrics))
    print("\nModels wrote all of the demo's texts, so these figures are no measure of quality.")


if __name__ == "__main__":
    try:
        main()
    except mgtscore.MgtscoreError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
