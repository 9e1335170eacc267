"""Tables for the estimators' tests."""

from importlib.resources import files

import numpy as np
import pandas as pd

from committee.theory.pca import Machine


def teacher_table(seed, rows, N, *, K=3, machine="soft"):
    """Correlated, shifted inputs, their labels, and the teacher's fields."""
    random = np.random.default_rng(seed)
    xi = random.normal(size=(rows, N))
    fields = xi @ np.linalg.qr(random.normal(size=(N, K))).Q
    X = xi @ random.normal(size=(N, N)) + 10 * random.normal(size=N)
    return X, Machine(K, machine).label(fields), fields


def sample_table():
    with (files("committee_data") / "teacher.csv").open("rb") as file:
        return pd.read_csv(file)
