"""PAN's five baselines: statistics of a text that need no training."""
