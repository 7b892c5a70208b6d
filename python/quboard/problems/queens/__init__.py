"""N-Queens: its rules, files, QUBOs, large-N method and picture."""

from quboard.problems.queens.problem import Queens

__all__ = ["Queens"]
