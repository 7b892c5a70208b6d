"""A QUBO or Ising model without constraints, from a file, a matrix, a dict or dimod."""

from quboard.problems.qubo.problem import QuboProblem

__all__ = ["QuboProblem"]
