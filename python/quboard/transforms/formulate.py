"""From any Model to its Qubo: presolve, encode the integers, and price the rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quboard.core.exact import EXACT
from quboard.core.kinds import HIGHER_TERMS, POLYNOMIAL, QUADRATIC, SOFT
from quboard.core.model import Array, Model
from quboard.core.penalties import Penalties
from quboard.core.qubo import Qubo, finest_step
from quboard.core.recipe import Recipe
from quboard.core.solver import Takes
from quboard.errors import InputError, TooLarge, unknown_name
from quboard.transforms import slack_free
from quboard.transforms.choices import names_and_groups, require_known
from quboard.transforms.encode import Encoded, encoded
from quboard.transforms.over_bits.reduction import ProductBits, reduced
from quboard.transforms.plan import planned
from quboard.transforms.presolve import IntegerProgram, integer_program, with_rounded_rows
from quboard.transforms.safety import safe_bounds
from quboard.transforms.weights import PER_CONSTRAINT, just_above, named_weights, row_weights

FORMULATIONS = ("penalty", "slack-free")
"""The default comes first."""

TAKES = Takes(products=True, kinds=(HIGHER_TERMS, POLYNOMIAL, QUADRATIC, SOFT))
"""What can be written over bits as it is."""

_ROUNDED_SIZES = (2**24, 2**20, 2**16, 2**12)
"""The sizes to which wide inequalities are scaled, one after another, until the QUBO fits."""


@dataclass(frozen=True, eq=False)
class _Unweighted:
    """A QUBO before the user's weights: each row has a safe bound and a default weight."""

    program: IntegerProgram
    bits: Encoded
    penalties: Penalties
    bounds: Array
    defaults: Array
    products: ProductBits | None = None
    """Set where the model has other kinds than linear rows. The program is then over the bits."""


def formulate_model(model: Model, recipe: Recipe) -> Qubo:
    """The model as a Qubo, in which a valid state's energy is the objective to minimise.

    Args:
        model: Any model.
        recipe: The formulation, weights, encodings and steps, where they are not the defaults.
    """
    formulation = recipe.formulation or FORMULATIONS[0]
    if formulation not in FORMULATIONS:
        raise unknown_name("formulation", formulation, FORMULATIONS)
    if recipe.soft_pin is not None:
        raise InputError("A soft pin needs a puzzle with a pin, and a finite field such as -5.")
    if recipe.encodings:
        require_known("variable", recipe.encodings, names_and_groups([model.variables.family]))
    draft = _narrow_enough(_first_draft(planned(model, TAKES, "a QUBO").model, recipe), recipe)
    if formulation == "slack-free":
        draft = _without_slack(draft)
    qubo = _weighted(draft, formulation, recipe.weights)
    return replace(qubo, added_variables=len(qubo.decoding.base) - len(model.variables))


def _first_draft(model: Model, recipe: Recipe) -> _Unweighted:
    program = _presolved(model, recipe)
    bits = encoded(program, recipe.encodings)
    if not model.others:
        return _draft(program, bits)
    program, products = reduced(model, program, bits)
    return _draft(program, _as_it_is(program, bits), products)


def _as_it_is(program: IntegerProgram, earlier: Encoded) -> Encoded:
    """A program that is over bits already, and in which the encodings' rows are like any other."""
    return Encoded(program.model, program.decoding, earlier.encodings, np.empty(0, int))


def _presolved(model: Model, recipe: Recipe) -> IntegerProgram:
    """The presolved model, unless presolve alone solves it, as it does an easy sudoku.

    A sampler would then be credited with an answer in which it had no part. Such a model loses
    only its fixed variables and what they rule out directly, as a puzzle with pins does.
    """
    program = integer_program(model, recipe.steps, need_bounds=True)
    if len(program.model.variables):
        return program
    try:
        return integer_program(model, recipe.steps, need_bounds=True, rounds=1)
    except InputError:
        # One round does not bound every variable.
        return program


def _draft(
    program: IntegerProgram, bits: Encoded, products: ProductBits | None = None
) -> _Unweighted:
    penalties = Penalties.of(bits.model)
    if not len(penalties.source):
        return _Unweighted(program, bits, penalties, np.empty(0), np.empty(0))
    if products is None:
        bounds = safe_bounds(program.model, bits, penalties)
    else:
        bounds = products.safe_bounds(bits, penalties)
    defaults = just_above(bounds, finest_step(bits.model.objective) or 1)
    return _Unweighted(program, bits, penalties, bounds, defaults, products)


def _narrow_enough(draft: _Unweighted, recipe: Recipe) -> _Unweighted:
    """The draft, with its full-precision rows rounded if float64 cannot hold its QUBO otherwise.

    The default weights decide, so that a row is the same under any weights that the user gives.
    """
    if not len(draft.program.full_precision) or _fits(draft):
        return draft
    for size in _ROUNDED_SIZES:
        program = with_rounded_rows(draft.program, size)
        if program is None:
            continue
        over_bits = draft.products is not None
        bits = _as_it_is(program, draft.bits) if over_bits else encoded(program, recipe.encodings)
        if _fits(rounded := _draft(program, bits, draft.products)):
            return rounded
    return draft


def _fits(draft: _Unweighted) -> bool:
    """Whether float64 holds the coefficients under the default weights."""
    penalties = draft.penalties
    if not len(penalties.source):
        return True
    reach = abs(penalties.terms).sum(axis=1) + np.abs(penalties.low)
    finest = min(draft.defaults.min() / 2, finest_step(draft.bits.model.objective) or np.inf)
    if reach.max() <= min(_ROUNDED_SIZES) or draft.defaults.max() * reach @ reach < EXACT * finest:
        return True
    qubo = _weighted(draft, FORMULATIONS[0], {})
    try:
        qubo.require_couplers()
    except TooLarge:
        # Such a QUBO is never expanded, and a sampler that works on rows needs no rounding.
        return True
    try:
        qubo.expand()
    except TooLarge:
        return False
    return True


def _without_slack(draft: _Unweighted) -> _Unweighted:
    wide = draft.penalties.high - draft.penalties.low > 1
    if not wide.any():
        return draft
    weights = slack_free.default_weights(draft.bits.model.objective, draft.penalties)
    return replace(
        draft,
        program=replace(draft.program, notes=(*draft.program.notes, slack_free.NOTE)),
        penalties=slack_free.without_slack(draft.penalties),
        bounds=np.where(wide, np.inf, draft.bounds),
        defaults=np.where(wide, weights, draft.defaults),
    )


def _weighted(draft: _Unweighted, formulation: str, given: Mapping[str, float]) -> Qubo:
    model, penalties = draft.bits.model, draft.penalties
    named = names_and_groups(model.groups)
    require_known("weight group", given.keys() - {PER_CONSTRAINT}, named)
    rows = [named[row] for row in penalties.source]
    has_products = draft.products is not None and len(draft.products.rows) > 0
    weights = named_weights(draft.defaults, rows, given, may_raise=not has_products)
    row_weight = row_weights(weights, rows, draft.defaults)
    level = model.objective.is_constant and penalties.allowed is None
    return Qubo(
        model=model,
        penalties=penalties,
        decoding=draft.bits.decoding,
        formulation=formulation,
        weights=weights,
        row_weight=row_weight,
        row_unit=np.ones(len(rows)),
        safe=bool((row_weight > draft.bounds).all()),
        valid_energy=float(model.objective.constant) if level else None,
        notes=draft.program.notes,
        encodings=draft.bits.encodings,
        restricted=draft.program.restricted,
    )
