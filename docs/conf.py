"""Sphinx settings. Nothing is fetched, so the manual builds offline."""

import sys
from pathlib import Path

import xdepth

sys.path.insert(0, str(Path(__file__).parent / "_extensions"))

project = "xdepth"
author = "the xdepth developers"
copyright = f"2027, {author}"
release = xdepth.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_autosummary_accessors",
    "api_pages",
    "gallery_pages",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
autodoc_typehints = "none"
autodoc_use_legacy_class_based = True  # The accessor extension subclasses those classes.
napoleon_use_rtype = False
napoleon_use_ivar = True
myst_heading_anchors = 3

html_theme = "furo"
html_title = "xdepth"
html_static_path = ["_static"]
html_css_files = ["code.css"]
