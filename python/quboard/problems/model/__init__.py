"""A user's own model: from a file, from a script, or from Pyomo, PuLP or dimod."""

from quboard.problems.model.problem import ModelProblem

__all__ = ["ModelProblem"]
