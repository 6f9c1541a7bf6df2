"""The `mgtscore` command."""
