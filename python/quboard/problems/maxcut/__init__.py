"""The maximum cut of a weighted graph, from an edge list or networkx."""

from quboard.problems.maxcut.problem import MaxCut

__all__ = ["MaxCut"]
