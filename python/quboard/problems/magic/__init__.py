"""Magic squares: their rules, QUBO, large-N methods and picture."""

from quboard.problems.magic.problem import Magic

__all__ = ["Magic"]
