"""Write acoustic cues as rules, tune them on a speech corpus, and read the result."""

import lazy_loader

from cuelang.display import Displayed

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so that `cuelang check` does not wait for what measuring needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# Results lie below the views, so they are given their view for a notebook from here.
Displayed.html_view = lambda result: __getattr__("notebook_html")(result)
