import pytest

from mgtscore_gateway.jobs import caretaker
from mgtscore_workers.store import Store
from scoring import local_pool


@pytest.fixture(autouse=True)
def quick_rounds(monkeypatch):
    monkeypatch.setattr(caretaker, "_ROUND_SECONDS", 0.1)
    monkeypatch.setattr(caretaker, "_FIRST_RETRY_SECONDS", 0.1)


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "jobs"))


@pytest.fixture(params=["folder", "bucket"])
def any_store(request, store):
    return store if request.param == "folder" else Store(request.getfixturevalue("bucket"))


@pytest.fixture(scope="module")
def pool(model):
    with local_pool(model) as pool:
        yield pool
