"""The quadratic assignment problem, from QAPLIB's files or two matrices."""

from quboard.problems.qap.problem import Qap

__all__ = ["Qap"]
