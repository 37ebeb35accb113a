"""What else a problem affects, and who can see it."""

from .impact import impact_of
from .model import Access, Downstream, Impact

__all__ = ["Access", "Downstream", "Impact", "impact_of"]
