from pathlib import Path

import pytest
from click.testing import CliRunner

from mgtscore_cli import main


@pytest.fixture
def golden():
    """Synthetic scores, with the results that PAN's and RAID's own evaluators give for them."""
    return Path(__file__).parent / "golden"


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs a command in this process, in the test's folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(main, "StopSignals", lambda: None)

    def invoke(*arguments, code=0):
        result = CliRunner().invoke(
            main.mgtscore, list(map(str, arguments)), catch_exceptions=False
        )
        assert result.exit_code == code, result.stderr
        return result

    return invoke
