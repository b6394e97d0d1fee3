"""Exact ranks at each grid point, and the pointwise depths that are formulas of them."""
