"""What the puzzles on a square board share: givens, board files, symmetries and pictures."""

from quboard.problems.puzzle.problem import Puzzle

__all__ = ["Puzzle"]
