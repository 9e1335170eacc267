"""Figures from DataFrames. Each function returns a Matplotlib `Figure`; `style.save` writes it."""
