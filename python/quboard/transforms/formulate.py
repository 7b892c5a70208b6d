"""From any Model to its Qubo: presolve, encode the integers, and price the rows."""

from __future__ import annotations

import numpy as np

from quboard.core.model import Model
from quboard.core.penalties import Penalties
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.errors import InputError, unknown_name
from quboard.transforms.choices import names_and_groups, require_known
from quboard.transforms.encode import encoded
from quboard.transforms.presolve import integer_program
from quboard.transforms.safe_bounds import safe_bounds
from quboard.transforms.weights import just_above, named_weights, row_weights

FORMULATIONS = ("penalty",)
"""The default comes first."""


def formulate_model(model: Model, recipe: Recipe) -> Qubo:
    """The model as a Qubo, in which a valid state's energy is the objective to minimise."""
    formulation = recipe.formulation or FORMULATIONS[0]
    if formulation not in FORMULATIONS:
        raise unknown_name("formulation", formulation, FORMULATIONS)
    if recipe.soft_pin is not None:
        raise InputError("A soft pin needs a puzzle with a pin, and a finite field such as -5.")
    if recipe.encodings:
        require_known("variable", recipe.encodings, names_and_groups([model.variables.family]))
    program = integer_program(model, recipe.steps, need_bounds=True)
    bits = encoded(program, recipe.encodings)
    penalties, objective = Penalties.of(bits.model), bits.model.objective
    named = names_and_groups(bits.model.groups)
    require_known("weight group", recipe.weights, named)
    rows = [named[row] for row in penalties.source]
    bounds = wanted = np.empty(0)
    if rows:
        bounds = safe_bounds(bits.model, penalties)
        wanted = just_above(bounds, objective.whole.step)
    weights = named_weights(wanted, rows, recipe.weights)
    row_weight = row_weights(weights, rows)
    return Qubo(
        model=bits.model,
        penalties=penalties,
        decoding=bits.decoding,
        formulation=formulation,
        weights=weights,
        row_weight=row_weight,
        row_unit=np.ones(len(rows)),
        safe=bool((row_weight > bounds).all()),
        valid_energy=None if model.optimises else float(objective.constant),
        notes=program.notes,
    )
