"""The QUBO of a user's model: its groups of rows, and default weights that are safe."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

import numpy as np

from quboard.errors import unknown_name
from quboard.model import Array
from quboard.problems.base import Problem
from quboard.problems.integers import common_step, in_integers
from quboard.qubo.penalties import Penalties
from quboard.qubo.qubo import Qubo


def row_labels(penalties: Penalties) -> Array:
    """Each penalised row's group: a puzzle's family, or a model's row name without its index."""
    model = penalties.model
    labels = [
        label
        for family in model.groups
        for label in (
            [family.name] * len(family) if family.labels is None else map(_stem, family.labels)
        )
    ]
    return np.array(labels, object)[penalties.source]


def _stem(row: str) -> str:
    return re.split(r"[\[(]", row)[0].rstrip("0123456789_#.") or row


def own_qubo(problem: Problem, given: Mapping[str, float]) -> Qubo:
    """``given`` holds weights for ``all``, for groups of rows, and for single rows."""
    model = in_integers(problem.model())
    penalties = Penalties.of(model)
    costs = model.sign * model.objective
    linear = costs[penalties.free]
    offset = float(model.sign * model.constant + costs[model.fixed == 1].sum())
    bound = _safe_bound(penalties, linear)
    step = float(common_step(linear))
    margin = step * max(1, math.ceil(bound / step / 1000))
    names = np.array(model.row_names(), object)
    weights = {"all": given.get("all", bound + margin)}
    weight = np.full(len(penalties.source), weights["all"])
    # A single row's weight overrides its group's.
    for group in sorted(given.keys() - {"all"}, key=lambda name: (name in names, name)):
        members = np.array([group in (row, _stem(row)) for row in names], bool)
        if not members.any():
            raise unknown_name("weight group", group, dict.fromkeys(["all", *map(_stem, names)]))
        weights[group] = weight[members[penalties.source]] = given[group]
    safe = bool((weight > bound).all())
    valid_energy = None if problem.optimises else offset
    return Qubo(
        penalties,
        "penalty",
        weights,
        weight,
        np.ones(len(weight)),
        linear,
        offset,
        safe,
        valid_energy,
    )


def _safe_bound(penalties: Penalties, costs: Array) -> float:
    """A weight above which no point that breaks a row can match the optimum.

    A broken row costs at least its weight, so the objective's whole span is such a bound. If every
    variable has a value that harms no row, a broken row can always be eased by one flip that
    harms no other, and the largest single cost is enough.
    """
    model, rows = penalties.model, penalties.rows
    capped, floored = (
        np.isfinite(b[penalties.source]).astype(float) for b in (model.upper, model.lower)
    )
    plus, minus = (rows > 0).T.astype(float), (rows < 0).T.astype(float)
    one_harms, zero_harms = plus @ capped + minus @ floored, plus @ floored + minus @ capped
    two_sided = ((one_harms > 0) & (zero_harms > 0)).any()
    return float(np.abs(costs).sum() if two_sided else np.abs(costs).max(initial=0))
