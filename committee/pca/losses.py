"""What the batch fits of Γ minimise.

A loss takes the units' `answers` erf(Γ_j·u), of shape (P, K), the `labels` and the output's `gain`.
It returns its sum over the examples, its slope in each answer, and its slope in ln gain, which is 0
where the gain is to stay as it is.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import log_ndtr, ndtr

Terms: TypeAlias = tuple[float, np.ndarray, float]
Loss: TypeAlias = Callable[[np.ndarray, np.ndarray, float], Terms]


def squared_error(answers: np.ndarray, labels: np.ndarray, gain: float) -> Terms:
    """(gain Σ answers − τ)²/2."""
    residuals = gain * _row_sums(answers) - labels
    return residuals @ residuals / 2, gain * residuals[:, None], 0.0


def probit(answers: np.ndarray, labels: np.ndarray, gain: float) -> Terms:
    """−ln Φ(τ gain Σ answers)."""
    margins = gain * labels * _row_sums(answers)
    likelihoods = log_ndtr(margins)
    # The cap keeps the difference of two huge numbers from overflowing, far from any minimum.
    slopes = -np.exp(np.minimum(-(margins**2) / 2 - likelihoods, 50)) / math.sqrt(2 * math.pi)
    return -likelihoods.sum(), (gain * labels * slopes)[:, None], slopes @ margins


def wrong_majority(answers: np.ndarray, labels: np.ndarray, gain: float) -> Terms:
    """The chance that votes ±1 with these means outvote τ, taking their sum to be normal."""
    variances = answers.shape[1] - _row_sums(answers**2) + 0.01
    weights = labels / np.sqrt(variances)
    margins = weights * _row_sums(answers)
    slopes = -np.exp(-(margins**2) / 2) / math.sqrt(2 * math.pi)
    pulls = (slopes * weights)[:, None] + (slopes * margins / variances)[:, None] * answers
    return ndtr(-margins).sum(), pulls, 0.0


def _row_sums(answers: np.ndarray) -> np.ndarray:
    return answers @ np.ones(answers.shape[1])  # many times faster than `sum` on short rows
