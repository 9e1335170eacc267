"""Runs against the theory: phases, jumps, free energies and thresholds, as DataFrames."""

from committee.analysis.results import Analysis, analyze

__all__ = ["Analysis", "analyze"]
