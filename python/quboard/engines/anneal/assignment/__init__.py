"""The search for quadratic assignments, tours among them."""

from quboard.engines.anneal.assignment.matrices import AssignmentCosts
from quboard.engines.anneal.assignment.search import minimise

__all__ = ["AssignmentCosts", "minimise"]
