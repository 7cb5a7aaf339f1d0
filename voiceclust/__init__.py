"""Decision-tree clustering for speech synthesis. docs/python.md describes the public API.

__init__.pyi lists the public names. Each is imported when first used, so that a command starts quickly.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
