"""Heuristics for any Ising model, on arrays: independent reads, and a search for the minimum."""

from quboard.engines.anneal.spins.ising import Ising
from quboard.engines.anneal.spins.reads import sample
from quboard.engines.anneal.spins.replicas import LANES
from quboard.engines.anneal.spins.search import minimise

__all__ = ["LANES", "Ising", "minimise", "sample"]
