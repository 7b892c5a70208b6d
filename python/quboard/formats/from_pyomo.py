"""The Model that a Pyomo model holds, read from Pyomo's own components.

A disjunct's constraints are indicator constraints, so that any big-M comes from proved bounds.
Pyomo's ``gdp.bigm`` takes the M of a suffix on trust, and in 6.11 it loses a negation that two
disjuncts share.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyomo.environ as pyo
from pyomo.common.gc_manager import PauseGC
from pyomo.gdp import Disjunct, Disjunction

from quboard.core.model import Array, Model
from quboard.errors import InputError
from quboard.formats.assembly import Assembly
from quboard.formats.libraries import is_pyomo_kernel
from quboard.formats.pyomo_logic import Logic
from quboard.formats.pyomo_terms import TermReader
from quboard.limits import INTEGRALITY

_UNDERSTOOD = {
    *("Var", "Constraint", "Objective", "SOSConstraint", "Block", "Param", "Expression", "Suffix"),
    *("Set", "SetOf", "RangeSet", "BuildAction", "BuildCheck"),
    *("BooleanVar", "LogicalConstraint", "Disjunct", "Disjunction"),
    # These constrain nothing by themselves, and Pyomo's transformations leave them behind.
    *("Port", "Connector", "ContinuousSet", "ExternalFunction"),
    # The names in pyomo.kernel.
    *("IVariable", "IConstraint", "IObjective", "IBlock", "IParameter", "IExpression", "ISuffix"),
    "ISOS",
}


def model_of_pyomo(block: Any) -> Model:
    """The block's active constraints and objective, over all its variables."""
    return read_pyomo(block)[0]


def read_pyomo(block: Any) -> tuple[Model, Array]:
    """The model, and which of its variables were added for parts of logical constraints."""
    if not is_pyomo_kernel(block) and not block.is_constructed():
        raise InputError("The Pyomo model is abstract. Give the result of its create_instance().")
    goals = _active(block, pyo.Objective)
    if len(goals) > 1:
        raise InputError(f"The model has {len(goals)} active objectives. Deactivate all but one.")

    fixed = [variable for variable in _reachable(block, pyo.Var) if variable.fixed]
    reader = _PyomoReader(has_fixed=bool(fixed))
    # As in Pyomo's writers: each full collection would walk all of a large model.
    with PauseGC(), _integers_rounded(fixed):
        reader.add_all(block)
        model = reader.model(goals[0]) if goals else reader.assembly.model()
    return model, reader.assembly.derived


def own_variables(block: Any) -> list[Any]:
    """The variables in a block's active parts, with the Boolean ones."""
    if is_pyomo_kernel(block):
        return _active(block, pyo.Var)
    every = block.component_data_objects
    kinds, parts = (pyo.Var, pyo.BooleanVar), (pyo.Block, Disjunct)
    return [each for kind in kinds for each in every(kind, active=True, descend_into=parts)]


def reachable_variables(block: Any) -> list[Any]:
    """All that its constraints can use: also those of deactivated parts and of the whole model."""
    booleans = [] if is_pyomo_kernel(block) else _reachable(block, pyo.BooleanVar)
    return _reachable(block, pyo.Var) + booleans


def _reachable(block: Any, kind: Any) -> list[Any]:
    if is_pyomo_kernel(block):
        while block.parent is not None:
            block = block.parent
        return list(block.component_data_objects(kind, active=None))
    return list(block.model().component_data_objects(kind, descend_into=(pyo.Block, Disjunct)))


def _active(block: Any, kind: Any) -> list[Any]:
    """The active components of a block and the blocks in it, without those of its disjuncts."""
    return list(block.component_data_objects(kind, active=True))


class _PyomoReader:
    def __init__(self, *, has_fixed: bool) -> None:
        self.assembly = Assembly()
        self._terms = TermReader(self.assembly, has_fixed=has_fixed)
        self._logic = Logic(self.assembly, self._terms.position)

    def add_all(self, block: Any) -> None:
        """Add a block's variables and constraints, and those of every disjunct that it has."""
        for variable in own_variables(block):
            self._terms.position(variable)
        waiting, seen = deque(self._add_part(block, None)), set()
        while waiting:
            disjunct = waiting.popleft()
            if id(disjunct) not in seen and disjunct.active:
                seen.add(id(disjunct))
                waiting += self._add_part(disjunct, disjunct.binary_indicator_var)

    def model(self, objective: Any) -> Model:
        goal = self._terms.read("The objective", objective.expr, is_objective=True)
        return self.assembly.model(
            goal.linear,
            [(factors[0], factors[1], a) for a, factors in goal.products if len(factors) == 2],
            [term for term in goal.products if len(term[1]) > 2],
            constant=goal.constant,
            maximise=objective.sense == pyo.maximize,
        )

    def _add_part(self, block: Any, indicator: Any | None) -> list[Any]:
        """Add the model's own constraints, or those of one disjunct. Gives the disjuncts in it."""
        present = _kinds_in(block, is_disjunct=indicator is not None)

        def components(kind: Any) -> list[Any]:
            return _active(block, kind) if kind.__name__ in present else []

        is_settled = indicator is None or indicator.fixed
        switch = None if is_settled else self._terms.position(indicator)
        if indicator is None or not indicator.fixed or indicator.value:
            for row in components(pyo.Constraint):
                self._add_constraint(row, switch)
            for proposition in components(pyo.LogicalConstraint):
                self._logic.add(proposition.name, proposition.expr, switch)
        for ordered in components(pyo.SOSConstraint):
            self._add_ordered_set(ordered)
        disjuncts = components(Disjunct)
        for disjunction in components(Disjunction):
            self._add_disjunction(disjunction, indicator)
            disjuncts += disjunction.disjuncts
        return disjuncts

    def _add_constraint(self, row: Any, switch: int | None) -> None:
        name = row.name
        body = self._terms.read(f"Constraint {name}", row.body)
        self.assembly.add_constraint(
            name, body.linear, row.lb, row.ub, body.constant, products=body.products, switch=switch
        )

    def _add_ordered_set(self, ordered: Any) -> None:
        items = ordered.get_items() if hasattr(ordered, "get_items") else ordered.items()
        members = [(self._terms.position(member), pyo.value(weight)) for member, weight in items]
        self.assembly.add_ordered_set(ordered.name, members, ordered.level)

    def _add_disjunction(self, disjunction: Any, parent: Any | None) -> None:
        """One disjunct is chosen, or at least one. None is in a disjunct that is not chosen."""
        name, add = disjunction.name, self.assembly.add_constraint
        choices = [self._choice(disjunct) for disjunct in disjunction.disjuncts]
        chosen = [(choice, 1.0) for choice in choices]
        if parent is None:
            add(name, chosen, 1, 1 if disjunction.xor else None)
            return
        less_parent = self._terms.position(parent), -1.0
        add(name, [*chosen, less_parent], 0, 0 if disjunction.xor else None)
        for k, choice in enumerate([] if disjunction.xor else chosen, 1):
            add(f"{name}.within[{k}]", [choice, less_parent], None, 0)

    def _choice(self, disjunct: Any) -> int:
        indicator = disjunct.binary_indicator_var
        is_ruled_out = indicator.fixed and not indicator.value
        if not (disjunct.active or is_ruled_out or disjunct.transformation_block is not None):
            raise InputError(
                f"The disjunct {disjunct.name} is deactivated, yet its indicator_var can be true. "
                "Fix that to False, or activate the disjunct."
            )
        return self._terms.position(indicator)


def _kinds_in(block: Any, *, is_disjunct: bool) -> set[str]:
    """The names of the types of a block's components, refused unless all are understood there."""
    found = {kind.__name__: kind for kind in block.collect_ctypes(active=True)}
    for name in sorted(found.keys() - _UNDERSTOOD):
        raise InputError(
            f"{_active(block, found[name])[0].name} is a {name}, which Quboard does not read. "
            "Apply Pyomo's transformation for it first."
        )
    for name in sorted(found.keys() & {"Objective", "SOSConstraint"}) if is_disjunct else ():
        remedy = "Move it out of the disjunct"
        if name == "SOSConstraint":
            remedy += ' or, if it is part of a Piecewise, give that pw_repn="INC"'
        for component in _active(block, found[name]):
            raise InputError(f"The {name} {component.name} is in a disjunct. {remedy}.")
    in_kernel = {"IConstraint": "Constraint", "ISOS": "SOSConstraint"}
    return {in_kernel.get(name, name) for name in found}


@contextmanager
def _integers_rounded(fixed: list[Any]) -> Iterator[None]:
    """For a while, the integers that are fixed at a solver's 0.9999999 have the value 1."""
    noisy = [
        (variable, variable.value)
        for variable in fixed
        if variable.is_integer()
        and variable.value is not None
        and 0 < abs(variable.value - round(variable.value, 0)) <= INTEGRALITY
    ]
    for variable, value in noisy:
        variable.set_value(round(value), skip_validation=True)
    try:
        yield
    finally:
        for variable, value in noisy:
            variable.set_value(value, skip_validation=True)
