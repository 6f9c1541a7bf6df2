"""Metrics, laid out for people."""

from mgtscore.report.terminal import render_metrics

__all__ = ["render_metrics"]
