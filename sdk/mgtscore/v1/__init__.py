"""Code generated from proto/mgtscore/v1 by `make proto`."""
