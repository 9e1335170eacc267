"""Theory of weighted-PCA training (Bunzmann, Biehl and Urbanczik), for N → ∞."""

from committee.theory.pca.machine import Machine
from committee.theory.pca.spectrum import bulk_edge
from committee.theory.pca.weights import WEIGHTS, Weight, weight_function

__all__ = ["WEIGHTS", "Machine", "Weight", "bulk_edge", "weight_function"]
