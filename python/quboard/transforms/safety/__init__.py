"""Bounds, row by row, above which weights make every ground state an optimal solution.

A miss by k costs at least k times the row's weight. So it is enough that at every point

    objective + sum(bound * miss) >= optimum.

Two arguments give such bounds. ``repairs`` bounds the cost of repairing one unit of a miss.
``relaxation`` and ``valid_point`` bracket the optimum, and no miss can gain more than that gap.
"""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array, Model
from quboard.core.penalties import Penalties
from quboard.transforms.encode import Encoded
from quboard.transforms.safety.box import Box
from quboard.transforms.safety.relaxation import lower_bound
from quboard.transforms.safety.repairs import repair_costs
from quboard.transforms.safety.valid_point import good_valid_state


def safe_bounds(program: Model, bits: Encoded, penalties: Penalties) -> Array:
    """A bound for each penalised row. Weights strictly above them all are safe.

    Args:
        program: The integer program, in which the arguments are made.
        bits: The same over bits.
        penalties: The rows of ``bits`` that can be broken.
    """
    if program.objective.is_constant:
        return np.zeros(len(penalties.source))
    box = Box.of(program)
    repairs = repair_costs(box)
    if np.isinf(repairs).any() or box.has_products:
        bounds, multipliers, gap = _with_gap(box, repairs, _upper_bound(box, bits.model, penalties))
    else:
        gap = float(np.abs(box.linear) @ box.span)
        bounds, multipliers = np.minimum(repairs, gap), np.zeros(len(repairs))
    # A broken domain wall stands for a value that an unbroken one has too, so it gains nothing.
    all_rows = np.zeros(len(bits.model.lower))
    all_rows[: len(bounds)] = bounds
    if len(bits.one_hot):
        one_hot = _one_hot_bounds(box, bounds, multipliers, gap)[bits.one_hot]
        all_rows[len(bounds) : len(bounds) + len(one_hot)] = one_hot
    return all_rows[penalties.source] * (1 + 1e-9)


def _upper_bound(box: Box, model: Model, penalties: Penalties) -> float:
    """A value that the optimum does not exceed, without the objective's constant."""
    state = good_valid_state(model.objective, penalties)
    if state is None:
        return -lower_bound(box.negated(), with_rows=True)[0]
    return float(model.objective.value(state) - model.objective.constant)


def _with_gap(box: Box, repairs: Array, upper: float) -> tuple[Array, Array, float]:
    """The bounds, cut to what the gap allows, with the multipliers and the gap behind them.

    At every point, ``objective + sum(multiplier * miss) >= lower``. A row whose bound is the gap
    above its multiplier therefore lifts every point that breaks it to the upper bound.
    """
    choices = []
    for with_rows in (False, True):
        lower, multipliers = lower_bound(box, with_rows=with_rows)
        gap = max(0.0, upper - lower)
        choices.append((np.clip(repairs, multipliers, multipliers + gap), multipliers, gap))
    plain, priced = (choice[0] for choice in choices)
    return choices[int(priced.sum() < plain.sum() and priced.max() <= plain.max())]


def _one_hot_bounds(box: Box, bounds: Array, multipliers: Array, gap: float) -> Array:
    """For each integer, what one bit too many can gain by taking it a span past its upper bound."""
    gains = (-box.products).maximum(0) @ box.span
    in_objective = np.maximum(0, gains - box.linear) + gains / 2
    entries = abs(box.matrix).T
    in_rows = np.minimum(box.span * (entries @ bounds), box.span * (entries @ multipliers) + gap)
    return box.span * in_objective + in_rows + 1e-12 * box.span * np.abs(box.linear)
