"""Tests and charts that stand on depth."""

from .charts import *
from .envelopes import *
from .groups import *
from .rarities import *
from .scales import *
