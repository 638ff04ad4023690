"""`plans`, with every number a float32. `build` writes it."""

from .plans import awaits_search as awaits_search
from .plans import search_from as search_from
