"""Inequalities without slack bits: a parabola whose lowest point lies just inside the bound.

This is known as unbalanced penalisation. Unused room costs energy too, so nothing is proved.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quboard.core.model import Array, Objective
from quboard.core.penalties import Penalties, activity_range

NOTE = (
    "Slack-free inequalities are not proved safe: a ground state may be invalid or not optimal, "
    "and a valid state's energy may be above its objective."
)
_INSET = 0.75
"""How far inside its bound a row's penalty is lowest, in mean coefficients."""


def without_slack(penalties: Penalties) -> Penalties:
    """The penalties, each zero at no more than two neighbouring values."""
    low, high = penalties.low, penalties.high
    least, most = activity_range(penalties.rows)
    inset = np.floor(_INSET * _mean_coefficients(penalties))
    middle = np.floor((low + high) / 2)
    origin = np.where(low <= least, np.maximum(high - 1 - inset, middle), middle)
    origin = np.where(high >= most, np.minimum(low + inset, middle), origin)
    wide = high - low > 1
    return replace(
        penalties,
        low=np.where(wide, origin, low),
        high=np.where(wide, origin + 1, high),
        allowed=(low, high),
    )


def default_weights(objective: Objective, penalties: Penalties) -> Array:
    """Weights at which passing the bound by a mean coefficient costs about two mean costs."""
    products = abs(objective.symmetric).sum(axis=1)
    costs = np.abs(objective.linear) + products / 2
    members = (penalties.rows != 0).astype(float)
    mean_cost = (members @ costs) / np.maximum(1, members.sum(axis=1))
    mean_cost[mean_cost == 0] = costs.mean() or 1
    weights = 2 * mean_cost / _mean_coefficients(penalties) ** 2
    return np.array([float(f"{weight:.2g}") for weight in weights.tolist()])


def _mean_coefficients(penalties: Penalties) -> Array:
    rows = penalties.rows
    return np.maximum(1, abs(rows).sum(axis=1)) / np.maximum(1, np.diff(rows.indptr))
