"""The annealer for integer programs with linear constraints and a quadratic objective."""

from quboard.engines.anneal.constrained.program import Program
from quboard.engines.anneal.constrained.reads import default_sweeps, sample
from quboard.engines.anneal.constrained.search import minimise

__all__ = ["Program", "default_sweeps", "minimise", "sample"]
