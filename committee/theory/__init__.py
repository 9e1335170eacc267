"""Theory, in NumPy and SciPy alone: `binary` for the Monte Carlo model, `pca` for the pipeline."""
