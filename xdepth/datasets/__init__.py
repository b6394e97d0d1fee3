"""Extracts of real records, and seeded simulators of the papers' processes and of faults."""

from .classes import *
from .clouds import *
from .contaminated import *
from .distributions import *
from .electricity import *
from .extremes import *
from .poifd import *
from .records import *
from .stations import *
