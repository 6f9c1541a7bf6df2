import os

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test reads the developer's state or settings, or reaches the model hub."""
    for name in [name for name in os.environ if name.startswith(("MGTSCORE_", "RAY_"))]:
        del os.environ[name]
    folder = tmp_path_factory.mktemp("home")
    os.environ.update(
        MGTSCORE_HOME=str(folder), HF_HUB_OFFLINE="1", AWS_EC2_METADATA_DISABLED="true"
    )
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The folder of a tiny DistilBERT detector."""
    import tiny_models

    return tiny_models.save(tmp_path_factory.mktemp("model"))
