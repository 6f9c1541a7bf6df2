from pathlib import Path

import pytest


@pytest.fixture
def golden():
    """Synthetic scores, with the results that PAN's and RAID's own evaluators give for them."""
    return Path(__file__).parent / "golden"
