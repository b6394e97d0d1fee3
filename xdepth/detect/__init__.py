"""Outlier detectors. Each gives a Dataset with a boolean ``outlier`` per curve."""

from .bags import *
from .default import *
from .lasting import *
from .published import *
