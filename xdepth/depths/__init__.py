"""The documented depths, a file per family."""

from .clouds import *
from .curves import *
from .observed import *
