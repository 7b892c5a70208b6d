"""The search for quadratic assignments, tours among them."""

from quboard.engines.anneal.anytime import Best
from quboard.engines.anneal.assignment.search import minimise

__all__ = ["Best", "minimise"]
