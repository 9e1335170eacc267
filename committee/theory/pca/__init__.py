"""Theory of weighted-PCA training (Bunzmann, Biehl and Urbanczik), for N → ∞."""

from committee.theory.pca.generalisation import best_error
from committee.theory.pca.large_k import large_k_expansions, large_k_score, large_k_thresholds
from committee.theory.pca.machine import Machine
from committee.theory.pca.spectrum import bulk_edge
from committee.theory.pca.tables import critical_alpha, curves
from committee.theory.pca.weights import WEIGHTS, Weight, weight_function

__all__ = [
    "WEIGHTS",
    "Machine",
    "Weight",
    "best_error",
    "bulk_edge",
    "critical_alpha",
    "curves",
    "large_k_expansions",
    "large_k_score",
    "large_k_thresholds",
    "weight_function",
]
