"""The columns of the simulations' tables. They are a contract: add to them, never change them."""

import pyarrow as pa

TEXT, INTEGER, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()


def _columns(kind: pa.DataType, names: str) -> list[pa.Field]:
    return [pa.field(name, kind) for name in names.split()]


_MC_POINT = [
    *_columns(TEXT, "run_id protocol ladder start"),
    *_columns(INTEGER, "h N seed sample_id step"),
    *_columns(REAL, "temperature"),
    *_columns(INTEGER, "examples"),
    *_columns(REAL, "alpha alpha_tilde"),
    *_columns(INTEGER, "pinned sweeps"),
]
_SNAPSHOT = [*_MC_POINT, *_columns(TEXT, "leg"), *_columns(INTEGER, "snapshot")]

STEPS = pa.schema(
    _SNAPSHOT
    + _columns(REAL, "e_train eps_g")
    + _columns(INTEGER, "frozen cancelled")
    + _columns(REAL, "acceptance")
)
UNITS = pa.schema(_SNAPSHOT + _columns(INTEGER, "unit") + _columns(REAL, "R"))
PAIRS = pa.schema(_SNAPSHOT + _columns(INTEGER, "unit_a unit_b") + _columns(REAL, "q"))
WEIGHTS = pa.schema(
    _MC_POINT + _columns(INTEGER, "unit") + _columns(pa.list_(pa.int8()), "weights")
)
THERMAL = pa.schema(
    _MC_POINT
    + _columns(REAL, "e_train eps_g log_z e_train_error eps_g_error log_z_error")
    + _columns(FLAG, "converged left_branch")
    + _columns(TEXT, "failed")
    + _columns(REAL, "ess r_hat start_gap")
    + _columns(INTEGER, "round_trips")
)
LADDER = pa.schema(
    _MC_POINT
    + _columns(FLAG, "requested")
    + _columns(REAL, "swap_rate")
    + _columns(INTEGER, "round_trips")
    + _columns(REAL, "e_train log_z ess r_hat")
    + _columns(pa.list_(INTEGER), "energies counts")
)

_PCA_KEYS = [
    *_columns(TEXT, "run_id"),
    *_columns(INTEGER, "K N"),
    *_columns(TEXT, "machine"),
    *_columns(REAL, "lam"),
    *_columns(TEXT, "weight hebb method"),
    *_columns(INTEGER, "seed sample_id"),
    *_columns(REAL, "alpha"),
    *_columns(INTEGER, "examples"),
]

CURVES = pa.schema(
    _PCA_KEYS
    + _columns(INTEGER, "stage_two_examples")
    + _columns(REAL, "r rho eps_g")
    + _columns(INTEGER, "K_estimate")
    + _columns(REAL, "eta switch")
)
SPECTRUM = pa.schema(
    _PCA_KEYS
    + _columns(INTEGER, "stage_two_examples rank")
    + _columns(REAL, "eigenvalue bulk_edge edge_scale")
)
