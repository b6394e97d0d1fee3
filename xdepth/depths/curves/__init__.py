"""Depths that look at whole curves, where the integrated family averages over grid points."""

from .bands import *
from .distances import *
from .projections import *
from .tails import *
from .worst import *
