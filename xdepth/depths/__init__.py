"""The documented depths, a file per family."""

from .clouds import *
from .curves import *
from .integrated_family import *
from .joint import *
from .observed import *
from .variation import *
from .weighted import *
