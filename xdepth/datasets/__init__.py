"""Seeded simulators: the papers' processes, outlier models, and a station network."""

from .classes import *
from .clouds import *
from .contaminated import *
from .distributions import *
from .electricity import *
from .extremes import *
from .poifd import *
from .stations import *
