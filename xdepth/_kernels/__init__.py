"""numba and numpy on bare arrays, for more than one package. No xarray, no dask, no threads."""
