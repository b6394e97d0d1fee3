"""numba and numpy on bare arrays, a file per algorithm. No xarray, no dask, no threads."""
