"""The published outlier detectors for curves."""

from .fences import *
from .indices import *
from .parabola import *
from .variation import *
