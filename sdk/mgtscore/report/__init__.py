"""Metrics, laid out for people."""

from mgtscore.report.page import write_report
from mgtscore.report.terminal import render_metrics

__all__ = ["render_metrics", "write_report"]
