import pytest

import mgtscore
from commands import FAULTS, Shell, new_home


@pytest.fixture(scope="module")
def data_root(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def server(model, data_root, tmp_path_factory):
    """A real gateway with its Ray and its Redis, and two actors of each kind if there are cores."""
    from mgtscore_workers.engines.devices import core_count

    home = new_home(tmp_path_factory.mktemp("home"))
    shell = Shell(MGTSCORE_HOME=home, PYTHONPATH=FAULTS)
    actors = f"--encoders={min(2, core_count())}", "--preparers=2"
    options = f"--model={model}", "--precision=fp32", f"--data-root={data_root}"
    with shell.serving(*options, *actors) as process, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MGTSCORE_HOME", home)  # Where the clients find its token.
        process.shell = shell
        yield process
    assert process.returncode == 0
    assert shell.processes() == []


@pytest.fixture
def client(server):
    with mgtscore.Client(server.address) as client:
        yield client
