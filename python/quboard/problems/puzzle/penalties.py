"""A puzzle's Model as a Qubo, with a weight for each of its groups of rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from quboard.core.decoding import Decoding
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.penalties import Penalties
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.errors import InputError, unknown_name


@dataclass(frozen=True)
class Hamiltonian:
    """One formulation of a puzzle, at chosen weights."""

    weights: dict[str, float]
    groups: Mapping[str, tuple[str, float]]
    """For each group of rows, the name of its weight and the unit that the weight multiplies."""
    offset: float = 0.0
    reward: float = 0.0
    """By how much each variable at 1 lowers the energy."""
    ones: int = 0
    """How many variables are 1 in a solution."""
    safe: bool = True


def chosen_weights(
    defaults: Mapping[str, float], given: Mapping[str, float], penalties: list[str]
) -> dict[str, float]:
    """The defaults with the user's weights over them. ``all`` sets each of the ``penalties``."""
    for group in given:
        if group != "all" and group not in defaults:
            raise unknown_name("weight group", group, [*defaults, "all"])
    everything = dict.fromkeys(penalties, given["all"]) if "all" in given else {}
    return {**defaults, **everything, **{k: v for k, v in given.items() if k != "all"}}


def puzzle_qubo(model: Model, hamiltonian: Hamiltonian, recipe: Recipe) -> Qubo:
    """The Qubo over the variables that the givens leave open."""
    pinned, closed = model.variables.lower == 1, model.variables.upper == 0
    linear = np.full(len(pinned), -hamiltonian.reward)
    valid_energy = hamiltonian.offset - hamiltonian.reward * hamiltonian.ones
    if recipe.soft_pin is None:
        ones, closed = pinned, closed | _rivals(model, pinned)
    elif pinned.any() and np.isfinite(recipe.soft_pin):
        ones = np.zeros_like(pinned)
        linear[pinned] += recipe.soft_pin
        valid_energy += recipe.soft_pin * pinned.sum()
    else:
        raise InputError("A soft pin needs a puzzle with a pin, and a finite field such as -5.")
    free = np.flatnonzero(~ones & ~closed)
    objective = Objective.of(linear[free], constant=hamiltonian.offset + linear[ones].sum())
    bits = _restricted(model, free, ones, objective)
    penalties = Penalties.of(bits)
    names, units = zip(*(hamiltonian.groups[family.name] for family in model.groups), strict=True)
    group = model.row_groups()[penalties.source]
    return Qubo(
        model=bits,
        penalties=penalties,
        decoding=Decoding.restoring(ones, free),
        formulation=str(recipe.formulation),
        weights=hamiltonian.weights,
        row_weight=np.array([hamiltonian.weights[name] for name in names])[group],
        row_unit=np.array(units, float)[group],
        safe=hamiltonian.safe and (recipe.soft_pin is None or recipe.soft_pin < 0),
        valid_energy=float(valid_energy),
        soft_pin=recipe.soft_pin,
    )


def _rivals(model: Model, pinned: Array) -> Array:
    """The variables that share an at-most-one row with a pinned one."""
    if not pinned.any():
        return pinned
    full = (model.upper == 1) & (model.matrix @ pinned.astype(float) >= 1)
    return (model.matrix.T @ full.astype(float) > 0) & ~pinned


def _restricted(model: Model, free: Array, ones: Array, objective: Objective) -> Model:
    """The rows over the free variables, where those at ``ones`` are 1 and the rest 0."""
    family, matrix = model.variables.family, model.matrix
    if len(free) < len(family):
        names = family.names()
        family, matrix = Family.named(family.name, [names[k] for k in free]), matrix[:, free]
    given = model.matrix @ ones.astype(float)
    lower, upper = model.lower - given, model.upper - given
    return Model(Variables.binaries(family), model.groups, matrix, lower, upper, objective)
