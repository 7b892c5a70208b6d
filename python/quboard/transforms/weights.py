"""Choose each row's weight, and name the choice in the few entries that ``--weight`` takes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from quboard.core.model import Array
from quboard.transforms.choices import Named, chosen

MOST_ENTRIES = 40
"""The default weights are named in at most so many entries. Other rows share a larger weight."""


def just_above(bounds: Array, step: float) -> Array:
    """For each bound, a round number a little above it, on the objective's own step."""
    distinct, position = np.unique(bounds, return_inverse=True)
    round_step = Fraction(f"{step:.1g}")
    return np.array([_just_above(bound, round_step) for bound in distinct.tolist()])[position]


def _just_above(bound: float, step: Fraction) -> float:
    if bound > 1000 * step:
        step = Fraction(10) ** (math.floor(math.log10(bound)) - 2)
    return float((math.floor(Fraction(bound) / step + Fraction(1, 2)) + 1) * step)


def named_weights(wanted: Array, rows: Named, given: Mapping[str, float]) -> dict[str, float]:
    """The given weights, and entries that give every other row at least what it wants."""
    if "all" in given:
        return {"all": given["all"], **given}
    left = [
        (name, group, weight)
        for (name, group), weight in zip(rows, wanted.tolist(), strict=True)
        if name not in given and group not in given
    ]
    if not left:
        return {"all": float(wanted.max()), **given} if rows else dict(given)
    by_group: dict[str, float] = {}
    by_row: dict[str, float] = {}
    for name, group, weight in left:
        by_group[group] = max(weight, by_group.get(group, 0))
        by_row[name] = max(weight, by_row.get(name, 0))
    weights = {"all": max(by_group.values())}
    sizes = Counter(group for _, group, _ in left)
    lighter = [group for group in by_group if by_group[group] < weights["all"] and group != "all"]
    for group in sorted(lighter, key=sizes.__getitem__, reverse=True)[: MOST_ENTRIES - 1]:
        weights[group] = by_group[group]
    single = {
        name: by_row[name]
        for name, group, _ in left
        if name not in by_group and by_row[name] < weights.get(group, weights["all"])
    }
    if len(weights) + len(single) <= MOST_ENTRIES:
        weights |= single
    return {**weights, **given}


def row_weights(weights: Mapping[str, float], rows: Named) -> Array:
    """Each row's weight under these entries."""
    return np.array(chosen(weights, rows, math.nan), float)
