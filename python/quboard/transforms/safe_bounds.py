"""Bounds, row by row, above which weights make every ground state an optimal solution."""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array, Model
from quboard.core.penalties import Penalties


def safe_bounds(model: Model, penalties: Penalties) -> Array:
    """A broken row costs at least its weight, so the objective's span is such a bound."""
    span = np.abs(model.objective.linear).sum() + np.abs(model.objective.products).sum()
    return np.full(len(penalties.low), span * (1 + 1e-9))
