import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mgtscore import wire
from mgtscore.corpus import Corpus, ReadOptions, checked, conform, merge_schemas
from mgtscore.corpus.schemas import with_kept_text


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes under a name, and gives the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def as_results():
    """Takes document batches the way of a job: upload, Parquet shard, one schema, download."""

    def sent(batch):
        (received,) = wire.batches_from(wire.arrow_bytes(batch))
        return received

    def stored(batch):
        pq.write_table(pa.table(batch), sink := pa.BufferOutputStream())
        return pq.ParquetFile(sink.getvalue()).read().combine_chunks().to_batches()[0]

    def run(batches):
        shards = [stored(checked(sent(batch))).drop_columns(["text"]) for batch in batches]
        schema = merge_schemas(shard.schema for shard in shards)
        return (sent(with_kept_text(conform(shard, schema))) for shard in shards)

    return run


@pytest.fixture
def rows_of(saved):
    """Saves a file, and gives its documents as dicts."""

    def read(name, content, **options):
        corpus = Corpus([saved(name, content)], ReadOptions(**options))
        return [row for batch in corpus for row in batch.to_pylist()]

    return read
