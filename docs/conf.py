"""The site's configuration. `make docs` builds it."""

import sys
from pathlib import Path

from fair_envs import __version__

sys.path.insert(0, str(Path(__file__).parent))

project = "fair-envs"
release = __version__
extensions = ["myst_parser", "sphinx_copybutton", "sphinx-mathjax-offline", "building.extension"]
myst_enable_extensions = ["deflist", "dollarmath"]
myst_heading_anchors = 4
smartquotes = False
highlight_language = "text"
add_module_names = False
toc_object_entries_show_parents = "hide"
python_maximum_signature_line_length = 90

html_theme = "furo"
html_title = f"fair-envs {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = html_copy_source = False
copybutton_selector = "div:not(.printed) > div.highlight > pre"
