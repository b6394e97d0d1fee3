"""The form of ranks that all kernels share.

A value's *counts* are the numbers of observed values strictly below and strictly above it,
packed as ``below | above << 32``, or ``UNOBSERVED``. Clean values and their counts are laid out as
(column, row), and each column also has its number of observed values.
"""

UNOBSERVED = -1
