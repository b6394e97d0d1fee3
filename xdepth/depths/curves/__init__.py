"""Depths of curves."""

from .bands import *
from .distances import *
from .extremes import *
from .integrated_family import *
from .projections import *
from .regions import *
from .shapes import *
from .simplices import *
from .tails import *
