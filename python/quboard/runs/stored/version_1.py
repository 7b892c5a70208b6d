"""Upgrade version 1 of the stored reads, which held no QUBO, to the current one.

A model's QUBO is derived here as release 0.1.0 derived it: with no presolve, one weight for all
rows, and its way of reading a float. None of this may follow later changes to the transforms.
"""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from quboard.core.decoding import Decoding
from quboard.core.exact import common_step, rational
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.penalties import Penalties
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.core.variables import group_name
from quboard.formats.assembly import Assembly
from quboard.formats.qubo_record import qubo_record
from quboard.problems.registry import as_problem, problem_from_record, problem_record
from quboard.runs.formulation import qubo_of

_FREE = -1


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    stored = record["problem"]
    if "constraints" in stored:
        model = _model(stored)
        problem = {**problem_record(as_problem(model)), "name": stored["name"]}
        qubos = [_model_qubo(model, run["weights"]) for run in record["runs"]]
    else:
        problem, puzzle = stored, problem_from_record(stored)
        recipes = (Recipe.of(r["formulation"], r["weights"], r["soft_pin"]) for r in record["runs"])
        qubos = [qubo_of(puzzle, recipe) for recipe in recipes]
    optimum = record["reference"]["optimum"]
    return {
        "problem": problem,
        "reference": {
            "optimum": None if optimum is None else str(rational(optimum)),
            "solutions": record["reference"]["solutions"],
        },
        "runs": [
            {**run, "qubo": qubo_record(qubo), "qubo_flags": [], "complete": _is_complete(run)}
            for run, qubo in zip(record["runs"], qubos, strict=True)
        ],
    }


def _is_complete(run: dict[str, Any]) -> bool:
    drawn = sum(len(batch["energies"]) for batch in run["batches"])
    return bool(drawn >= run["options"].get("reads", 0))


def _model(stored: dict[str, Any]) -> Model:
    assembly, position = Assembly(), {}
    for name, value in stored["variables"]:
        lower, upper = (0, 1) if value == _FREE else (value, value)
        position[name] = assembly.add_variable(name, lower, upper, integer=True)
    for row in stored["constraints"]:
        terms = [(position[name], coefficient) for name, coefficient in row["terms"].items()]
        assembly.add_constraint(row["name"], terms, row["lower"], row["upper"])
    costs = [(position[name], cost) for name, cost in stored["costs"].items()]
    return assembly.model(costs, constant=rational(stored["constant"]), maximise=stored["maximise"])


def _model_qubo(model: Model, weights: dict[str, float]) -> Qubo:
    whole, ones = _in_integers(model), model.variables.lower
    free, names = np.flatnonzero(~model.variables.fixed), model.variables.names()
    sign, given = model.objective.sign, whole.matrix @ ones
    objective = Objective.of(
        sign * model.objective.linear[free], constant=sign * model.objective.value(ones)
    )
    variables = Variables.binaries(Family.named("x", [names[k] for k in free]))
    lower, upper = whole.lower - given, whole.upper - given
    bits = Model(variables, model.groups, whole.matrix[:, free], lower, upper, objective)
    penalties, row_names = Penalties.of(bits), model.row_names()
    rows = (row_names[row] for row in penalties.source)
    weight = np.array(
        [weights.get(r, weights.get(group_name(r), weights["all"])) for r in rows], float
    )
    return Qubo(
        model=bits,
        penalties=penalties,
        decoding=Decoding.restoring(ones, free),
        formulation="penalty",
        weights=weights,
        row_weight=weight,
        row_unit=np.ones(len(weight)),
        safe=bool((weight > _safe_bound(bits, penalties)).all()),
        valid_energy=None if model.optimises else float(objective.constant),
    )


def _in_integers(model: Model) -> Model:
    matrix, lower, upper = model.matrix.copy(), model.lower.copy(), model.upper.copy()
    for row in range(len(lower)):
        exact = [_fraction(coefficient) for coefficient in model.row(row)[1].tolist()]
        step = common_step(exact)
        scaled = [int(coefficient / step) for coefficient in exact]
        reach = sum(map(abs, scaled))
        for bounds, inward in ((lower, math.ceil), (upper, math.floor)):
            if math.isfinite(bounds[row]):
                bounds[row] = max(-reach - 1, min(reach + 1, inward(_fraction(bounds[row]) / step)))
        if lower[row] > upper[row]:
            # A row that no point keeps was written as 0 = 1.
            scaled, lower[row], upper[row] = [0] * len(scaled), 1, 1
        matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]] = scaled
    matrix.eliminate_zeros()
    return replace(model, matrix=matrix, lower=lower, upper=upper)


def _fraction(number: float) -> Fraction:
    number = float(number)
    if number.is_integer():
        return Fraction(int(number))
    decimal, simple = Fraction(f"{number:.14g}"), Fraction(number).limit_denominator(100_000)
    for candidate, tolerance in ((decimal, 5e-16), (simple, 5e-15)):
        if abs(candidate - Fraction(number)) <= tolerance * abs(number):
            return candidate
    return Fraction(repr(number))


def _safe_bound(bits: Model, penalties: Penalties) -> float:
    """The sum of the costs, or the largest where every variable has a value that harms no row."""
    capped, floored = (np.isfinite(b[penalties.source]) * 1.0 for b in (bits.upper, bits.lower))
    plus, minus = (penalties.rows > 0).T.astype(float), (penalties.rows < 0).T.astype(float)
    one_harms, zero_harms = plus @ capped + minus @ floored, plus @ floored + minus @ capped
    costs: Array = np.abs(bits.objective.linear)
    return float(
        costs.sum() if ((one_harms > 0) & (zero_harms > 0)).any() else costs.max(initial=0)
    )
