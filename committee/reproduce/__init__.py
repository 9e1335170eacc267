"""The seven figures of the two papers, redrawn from our own simulations and theory."""

from committee.reproduce.gallery import FIGURES, Reproduction, reproduce

__all__ = ["FIGURES", "Reproduction", "reproduce"]
