"""Training committee machines by weighted PCA (Bunzmann, Biehl and Urbanczik)."""

from committee.pca.job import simulate

__all__ = ["simulate"]
