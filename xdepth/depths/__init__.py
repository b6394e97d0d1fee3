"""The documented depths, a file per family."""

from .integrated_family import *
from .observed import *
