"""The columns of the analysis's tables. A table has all of them, whatever was analysed."""

import pandas as pd

_PARAMETERS = (
    "protocol h N temperature alpha ladder start pinned sweeps grid "
    "K machine lam weight hebb training eta switch"
)
_OWN = {
    "cases": "title axis samples run_ids",
    "comparison": (
        "step leg examples alpha_tilde phase frozen cancelled quantity measured error theory "
        "residual theory_limit residual_limit stable fitted samples share share_error "
        "unconverged excluded multiplicity"
    ),
    "estimates": (
        "quantity method value error theory theory_limit phase rate_dependent samples censored "
        "excluded unconverged points chi_square"
    ),
    "means": "step leg alpha_tilde quantity measured error samples",
    "jumps": "seed sample_id transition leg leg_number alpha_tilde outcome",
    "histograms": "step leg alpha_tilde eps_g snapshots",
    "thermodynamics": "alpha_tilde quantity measured error samples excluded",
    "eigenvalues": "rank measured error theory bulk_edge theory_edge samples",
    "trends": "trend title varied quantity method value error intercept slope theory",
    "theory": "alpha_tilde phase frozen cancelled quantity theory theory_limit stable",
}
_TYPES = {
    "string": (
        "case title protocol ladder start grid machine weight hebb training axis run_ids leg "
        "phase quantity method outcome varied"
    ),
    "Int64": (
        "h N K pinned sweeps samples points step examples frozen cancelled unconverged excluded "
        "censored seed sample_id transition leg_number snapshots rank trend"
    ),
    "boolean": "stable fitted rate_dependent",
}
_TYPE_OF = {column: kind for kind, columns in _TYPES.items() for column in columns.split()}

PARAMETERS = tuple(_PARAMETERS.split())
NAMES = tuple(_OWN)


def assemble(name: str, parts: list[pd.DataFrame]) -> pd.DataFrame:
    """One table from its parts. A column that does not apply to a row is empty there."""
    columns = ["case", *PARAMETERS, *_OWN[name].split()]
    types = {column: _TYPE_OF.get(column, "float64") for column in columns}
    whole = pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
    if "frozen" in whole:
        whole[["frozen", "cancelled"]] = whole[["frozen", "cancelled"]].where(whole["frozen"] >= 0)
    whole = whole.astype(types)
    # Plain strings and an empty one where none applies, so that comparing gives plain booleans.
    texts = [column for column, kind in types.items() if kind == "string"]
    return whole.fillna(dict.fromkeys(texts, "")).astype(dict.fromkeys(texts, str))
