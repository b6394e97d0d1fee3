"""The published outlier detectors for curves."""

from .directional import *
from .fences import *
from .indices import *
from .parabola import *
from .variation import *
