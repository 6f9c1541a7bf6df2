"""The load generator behind `mgtscore bench`. It reaches a cluster only through the SDK."""
