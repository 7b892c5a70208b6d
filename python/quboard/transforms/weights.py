"""Choose each row's weight, and name the choice in the few entries that ``--weight`` takes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from quboard.core.model import Array
from quboard.transforms.choices import Named, chosen

PER_CONSTRAINT = "per-constraint"
"""The entry that gives each row its own default times a factor, but no more than ``all``."""
MOST_ENTRIES = 12
"""Where the defaults would take more entries than this, PER_CONSTRAINT stands for them."""


def just_above(bounds: Array, step: float) -> Array:
    """For each bound, a round number a little above it, on the objective's own step."""
    distinct, position = np.unique(bounds, return_inverse=True)
    round_step = Fraction(f"{step:.1g}")
    return np.array([_just_above(bound, round_step) for bound in distinct.tolist()])[position]


def _just_above(bound: float, step: Fraction) -> float:
    if bound > 1000 * step:
        step = Fraction(10) ** (math.floor(math.log10(bound)) - 2)
    return float((math.floor(Fraction(bound) / step + Fraction(1, 2)) + 1) * step)


def named_weights(
    defaults: Array, rows: Named, given: Mapping[str, float], *, may_raise: bool = True
) -> dict[str, float]:
    """The given weights, and entries that give every other row its default.

    With ``may_raise``, a row may get a little more where that makes the entries few.
    """
    if "all" in given or PER_CONSTRAINT in given or not rows:
        return dict(given)
    left = [
        (name, group, weight)
        for (name, group), weight in zip(rows, defaults.tolist(), strict=True)
        if name not in given and group not in given
    ]
    largest = max((weight for _, _, weight in left), default=float(defaults.max()))
    by_group: dict[str, float] = {}
    for _, group, weight in left:
        by_group[group] = max(weight, by_group.get(group, 0))
    by_group["all"] = largest
    groups = {group: weight for group, weight in by_group.items() if weight < largest}
    names = Counter(name for name, _ in rows)
    singles = {
        name: weight
        for name, group, weight in left
        if weight < by_group[group] and name not in by_group and names[name] == 1
    }
    if len(groups) + len(singles) < MOST_ENTRIES:
        return {"all": largest, **groups, **singles, **given}
    most = 1.5 if may_raise else 1
    if len(groups) < MOST_ENTRIES and all(by_group[g] <= most * weight for _, g, weight in left):
        return {"all": largest, **groups, **given}
    return {"all": largest, PER_CONSTRAINT: 1.0, **given}


def row_weights(weights: Mapping[str, float], rows: Named, defaults: Array) -> Array:
    """Each row's weight under these entries."""
    general = np.full(len(rows), weights.get("all", math.inf))
    if PER_CONSTRAINT in weights:
        general = np.minimum(general, weights[PER_CONSTRAINT] * defaults)
    specific = {name: w for name, w in weights.items() if name not in ("all", PER_CONSTRAINT)}
    named = np.array(chosen(specific, rows, math.nan), float)
    return np.where(np.isnan(named), general, named)
