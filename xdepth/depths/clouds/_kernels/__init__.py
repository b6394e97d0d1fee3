"""Depths of point clouds on bare arrays.

Points have the shape (problems, n, K) and samples (problems, m, K). A missing point is NaN in
every coordinate; what a function returns for it is overwritten by its caller.
"""
