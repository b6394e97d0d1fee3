"""Seeded simulators: the papers' processes and observation patterns, and a station network."""

from .poifd import *
from .stations import *
