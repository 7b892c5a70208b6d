"""A problem's QUBO, at the weights that the user gives or asks to have found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from quboard.core.problem import Problem
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.problems.registry import as_problem
from quboard.runs.formulation import qubo_of


def formulate(
    problem: Any,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    soft_pin: float | None = None,
    *,
    encoding: str | Mapping[str, str] | None = None,
    step: float | Mapping[str, float] | None = None,
) -> Qubo:
    """The problem as a Qubo.

    Args:
        problem: Anything that ``solve`` takes.
        formulation: Its name. The default is the first that the problem offers.
        weights: Penalty weights by constraint, by group of constraints or for ``all``.
        soft_pin: Keep a puzzle's pinned variables, and give them this field.
        encoding: How integers become bits: one name for all, or a dict by variable or group.
        step: The grid of continuous variables: one for all, or a dict by variable or group.

    >>> import quboard
    >>> formulate(quboard.Queens(8), "count").valid_energy
    13.0
    """
    return qubo_of(as_problem(problem), Recipe.of(formulation, weights, soft_pin, encoding, step))


def chosen_qubo(problem: Problem, recipe: Recipe, tight: bool, time_limit: float) -> Qubo:
    """The recipe's Qubo or, with ``tight``, the one whose weights an audit proves just safe."""
    if not tight:
        return qubo_of(problem, recipe)
    from quboard.studies.audit import with_tight_weights

    qubo = qubo_of(problem, with_tight_weights(problem, recipe, time_limit))
    # The audit knows nothing of a soft pin.
    return qubo if recipe.soft_pin is not None else replace(qubo, safe=True)
