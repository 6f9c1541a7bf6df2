from mgtscore.thresholds import THRESHOLDS_FILE, read_thresholds
from mgtscore_workers.detectors import load_detector
from mgtscore_workers.detectors.manifest import read_manifest
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.text import profile_version


def test_the_default_model_is_small_calibrated_and_trained_on_todays_profile():
    checkpoint = load_detector(ModelOptions()).checkpoint
    manifest = read_manifest(checkpoint.folder)
    assert sum(path.stat().st_size for path in checkpoint.folder.iterdir()) < 10_000_000
    assert len(checkpoint.backbone["revision"]) == 40
    assert manifest.languages == ["en"]
    assert manifest.preprocess_version.split("+")[0] == profile_version("canonical").split("+")[0]
    assert read_thresholds(checkpoint.folder / THRESHOLDS_FILE).overall.serves(0.001)
