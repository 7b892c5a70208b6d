"""The two models of a comparison, laid out over one list of variables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.objective import WholeCosts
from quboard.studies.diff.names import matched


@dataclass(frozen=True, eq=False)
class Side:
    """One model over the variables of both. One that it lacks is fixed at zero and in no row.

    Attributes:
        name: What messages call the model.
        model: As written. Its variables have this model's spellings.
        spins: Which variables are -1 or +1, and never 0.
        has: Which variables are its own.
    """

    name: str
    model: Model
    spins: Array
    has: Array

    @classmethod
    def of(cls, name: str, model: Model, spins: Array | None = None) -> Side:
        """A model over its own variables."""
        own = np.ones(len(model.variables), bool)
        return cls(name, model, ~own if spins is None else spins, own)

    @cached_property
    def names(self) -> list[str]:
        return self.model.variables.names()

    @cached_property
    def row_names(self) -> list[str]:
        return self.model.row_names()

    @cached_property
    def used(self) -> Array:
        """Which variables are in a constraint or in the objective."""
        objective = self.model.objective
        used = (objective.linear != 0) | self.model.in_others()
        for variables in (self.model.matrix.indices, objective.first, objective.second):
            used[variables] = True
        return used

    def outside(self, point: Array) -> Array:
        """Which of its own variables have a value that is not in their domain."""
        return self.has & (self.model.variables.outside(point) | (self.spins & (point == 0)))


def aligned(first: Side, second: Side) -> tuple[Side, Side]:
    """Both models over the variables of the first, followed by those that only the second has."""
    pairs = matched(first.names, second.names)
    position = np.full(len(second.names), -1)
    position[list(pairs)] = list(pairs.values())
    alone = np.flatnonzero(position < 0)
    position[alone] = len(first.names) + np.arange(len(alone))
    names = first.names + [second.names[k] for k in alone.tolist()]
    return _moved(first, np.arange(len(first.names)), names), _moved(second, position, names)


def _moved(side: Side, position: Array, all_names: list[str]) -> Side:
    model, size = side.model, len(all_names)
    names = np.array(all_names, object)
    names[position] = side.names
    lower, upper, integer = (
        _spread(values, position, size)
        for values in (model.variables.lower, model.variables.upper, model.variables.integer)
    )
    has = _spread(side.has, position, size)
    variables = Variables(Family.named("x", names.tolist()), lower, upper, integer | ~has)
    entries = model.matrix.data.copy(), position[model.matrix.indices], model.matrix.indptr.copy()
    matrix = sparse.csr_array(entries, (len(model.lower), size))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    objective = _moved_objective(model.objective, position, size)
    others = tuple(group.renumbered(position) for group in model.others)
    moved = replace(model, variables=variables, matrix=matrix, objective=objective, others=others)
    return Side(side.name, moved, _spread(side.spins, position, size), has)


def _moved_objective(objective: Objective, position: Array, size: int) -> Objective:
    first, second = position[objective.first], position[objective.second]
    constant, maximise, exact = objective.constant, objective.maximise, objective.derived
    if exact is None:
        linear, products = _spread(objective.linear, position, size), objective.products
        return Objective.of(linear, (first, second, products), constant=constant, maximise=maximise)
    costs = WholeCosts(_spread(exact.linear, position, size), exact.products, exact.step)
    return Objective.from_whole(costs, first, second, constant=constant, maximise=maximise)


def _spread(values: Array, position: Array, size: int) -> Array:
    spread = np.zeros(size, values.dtype)
    spread[position] = values
    return spread
