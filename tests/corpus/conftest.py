import pytest

from mgtscore.corpus import Corpus, ReadOptions


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes under a name, and gives the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def rows_of(saved):
    """Saves a file, and gives its documents as dicts."""

    def read(name, content, **options):
        corpus = Corpus([saved(name, content)], ReadOptions(**options))
        return [row for batch in corpus for row in batch.to_pylist()]

    return read
