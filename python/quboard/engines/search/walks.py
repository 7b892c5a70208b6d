"""A depth-first walk over all of a puzzle's solutions, which can be paused at any node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from quboard.core.model import Array

DEPTH, TRAIL, DONE = range(3)
"""The entries of a walk's cursor."""


class Walk:
    """Drives a kernel ``step(state, cursor, nodes, found) -> how many it found``."""

    def __init__(self, step: Callable[..., int], state: Any, shape: tuple[int, ...]) -> None:
        self._step, self._state, self._shape = step, state, shape
        self._cursor = np.zeros(3, np.int64)

    @property
    def done(self) -> bool:
        """Whether every solution has been handed out."""
        return bool(self._cursor[DONE])

    def advance(self, nodes: int, most: int = 1) -> Array:
        """Go on for that many nodes, or until ``most`` solutions are found, and return those."""
        found = np.empty((most, int(np.prod(self._shape))), np.int64)
        count = self._step(self._state, self._cursor, nodes, found)
        return found[:count].reshape(count, *self._shape)
