"""From any Model to an equivalent one in small whole numbers, over free integers alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from quboard.core.arrays import per_row
from quboard.core.decoding import Decoding
from quboard.core.exact import EXACT
from quboard.core.model import Array, Family, Model, Rows, Variables
from quboard.core.transform import Keeps
from quboard.errors import InputError, TooLarge, some_names
from quboard.transforms import small_rows
from quboard.transforms.bounds import ROUNDS, tightened
from quboard.transforms.choices import names_and_groups, require_known
from quboard.transforms.continuous import all_integers
from quboard.transforms.substitution import Substitution, integers, minimised, substituted
from quboard.transforms.whole_rows import WholeRows, whole_rows

_ROUNDED_SIZE = 2**50
"""The size to which a row is scaled if float64 cannot hold it exactly."""


@dataclass(frozen=True, eq=False)
class IntegerProgram:
    """A model to minimise over integers, none of them fixed, with rows in whole float64 numbers.

    Its rows keep their places and names. One that cannot be broken has no terms and no bounds.
    It is a Transform.
    """

    model: Model
    decoding: Decoding
    notes: tuple[str, ...] = ()
    """How it falls short of the model that it came from: by a grid, or by rounded rows."""
    rounded: tuple[int, ...] = ()
    """The rows that were rounded inward."""
    full_precision: tuple[int, ...] = ()
    """The rows that may be rounded further."""
    grid_notes: tuple[str, ...] = ()
    name = "presolve"

    @property
    def keeps(self) -> Keeps:
        return "some" if self.restricted else "all"

    def back(self, point: Array) -> Array:
        return self.decoding.back(point)

    def forward(self, point: Array) -> Array | None:
        return self.decoding.forward(point)

    @property
    def restricted(self) -> Literal["grid", "rounded"] | None:
        """Why some of the model's solutions may be missing."""
        if self.grid_notes:
            return "grid"
        return "rounded" if self.rounded else None


def integer_program(
    model: Model,
    steps: Mapping[str, float],
    *,
    need_bounds: bool,
    rounds: int = ROUNDS,
    spare_terms: int = 0,
) -> IntegerProgram:
    """Presolve a model. Every valid point stays, but for those that the ``notes`` speak of.

    Args:
        model: If it is infeasible, so is the program. Its ``others`` are left to the caller,
            who can write them over the program's variables by the decoding.
        steps: The grids of continuous variables: by name, by group or for ``all``.
        need_bounds: Refuse a variable for which no bound is given and none can be derived.
        rounds: How often at most a derived bound is used to derive more.
        spare_terms: How many terms may be added so that long sums replace continuous variables.
    """
    if steps:
        require_known("variable", steps, names_and_groups([model.variables.family]))
    whole, matrix = all_integers(model, steps, spare_terms), model.matrix
    continuous = ~model.variables.integer[matrix.indices]
    full_precision = has_full_precision(matrix.data, continuous, matrix.indptr)
    rows = small_rows.exact_rows(whole.rows, whole.variables)
    objective = minimised(whole.objective)
    model = replace(model, variables=whole.variables, objective=objective, others=())
    variables = _propagated(small_rows.in_floats(rows, model), rounds)
    if need_bounds:
        _require_bounds(variables)
    rows = small_rows.without_fixed(small_rows.exact_rows(rows, variables), variables)
    roundable = full_precision | (small_rows.row_sizes(rows, variables) >= EXACT)
    rows = small_rows.reduced(rows, variables, roundable)
    rows, rounded = _within_float64(rows, variables, model)
    model = small_rows.in_floats(rows, replace(model, variables=variables))
    if (whole.variables.lower > whole.variables.upper).any():
        never = Rows(
            Family.named("bounds", ["bounds"]), sparse.csr_array((1, len(variables))), 1, 1
        )
        model = model.with_rows([never])
    model, decoding = _without_fixed_variables(model, whole.decoding)
    program = IntegerProgram(
        model=model,
        decoding=decoding,
        full_precision=tuple(np.flatnonzero(full_precision).tolist()),
        grid_notes=whole.notes,
    )
    return _noted(program, rounded)


def propagated(model: Model) -> Model | None:
    """A model in whole numbers with narrower bounds and smaller rows, or None if it is infeasible.

    The variables and the rows keep their places, but no row has a term for a fixed variable.
    """
    variables = tightened(model).variables
    if (variables.lower > variables.upper).any():
        return None
    rows = small_rows.without_fixed(small_rows.exact_rows(whole_rows(model), variables), variables)
    rows = small_rows.reduced(rows, variables, roundable=np.zeros(len(model.lower), bool))
    return small_rows.in_floats(rows, replace(model, variables=variables))


def with_rounded_rows(program: IntegerProgram, size: int) -> IntegerProgram | None:
    """The program with its full-precision rows rounded to about ``size``; None if none can be."""
    model = program.model
    rows = small_rows.exact_rows(whole_rows(model), model.variables)
    wanted = np.isin(rows.source, program.full_precision)
    rows, rounded = small_rows.rounded_inward(rows, model.variables, wanted, size)
    if not rounded.any():
        return None
    return _noted(replace(program, model=small_rows.in_floats(rows, model)), rounded)


def with_whole_rows(
    program: IntegerProgram, family: Family, rows: WholeRows, full_precision: Array
) -> IntegerProgram:
    """The program with more rows after its own, which are made small as those were."""
    model, variables = program.model, program.model.variables
    named = replace(model, groups=(family,))
    rows = small_rows.exact_rows(rows, variables)
    roundable = full_precision | (small_rows.row_sizes(rows, variables) >= EXACT)
    rows, rounded = _within_float64(
        small_rows.reduced(rows, variables, roundable), variables, named
    )
    added, before = small_rows.in_floats(rows, named), np.zeros(len(model.lower), bool)
    more = np.flatnonzero(np.append(before, full_precision)).tolist()
    program = replace(
        program,
        model=model.with_rows([Rows(family, added.matrix, added.lower, added.upper)]),
        full_precision=(*program.full_precision, *more),
    )
    return _noted(program, np.append(before, rounded))


def has_full_precision(coefficients: Array, continuous: Array, start: Array) -> Array:
    """The rows with more than four decimals. Whole numbers and money are meant exactly."""
    fine = np.abs(coefficients - coefficients.round(4)) > 1e-15 * np.abs(coefficients)
    # A continuous variable brings in the digits of its step, or of the row that defines it.
    return per_row(np.logical_or, fine | continuous, start, empty=False)


def _noted(program: IntegerProgram, newly_rounded: Array) -> IntegerProgram:
    rounded = sorted({*program.rounded, *np.flatnonzero(newly_rounded).tolist()})
    notes = program.grid_notes
    if rounded:
        names = program.model.row_names()
        notes += (
            f"The coefficients of {some_names([names[row] for row in rounded])} are rounded "
            "inward, so a solution very close to a constraint's bound may be left out.",
        )
    return replace(program, notes=notes, rounded=tuple(rounded))


def _propagated(model: Model, rounds: int) -> Variables:
    """The variables within the bounds that the rows imply, or as given if those bounds cross."""
    given = model.variables
    if not len(model.lower) and (given.lower <= given.upper).all():
        return given
    derived = tightened(model, start=_starting_rows(model), rounds=rounds).variables
    if (derived.lower <= derived.upper).all():
        return derived
    # No point is valid, so any finite bounds will do.
    lower = np.where(np.isfinite(given.lower), given.lower, np.minimum(0, given.upper))
    upper = np.where(np.isfinite(given.upper), np.maximum(given.upper, lower), lower)
    return replace(given, lower=lower, upper=upper)


def _starting_rows(model: Model) -> Array:
    """The rows with a fixed variable or a general integer, and those that fix all of theirs.

    Any other row is one over free binaries. It keeps them, and so the units of its weight, until
    one of them is fixed.
    """
    variables, sizes = model.variables, abs(model.matrix)
    net, reach = model.matrix.sum(axis=1), sizes.sum(axis=1)
    forcing = (model.upper <= (net - reach) / 2) | (model.lower >= (net + reach) / 2)
    return forcing | (sizes @ (variables.fixed | ~variables.binary).astype(float) > 0)


def _require_bounds(variables: Variables) -> None:
    for side, bounds in (("lower", variables.lower), ("upper", variables.upper)):
        missing = np.flatnonzero(np.abs(bounds) >= EXACT / 2)
        if len(missing):
            names = variables.names()
            raise InputError(
                f"No {side} bound is given for {some_names([names[k] for k in missing])}, and none "
                "follows from the constraints. A QUBO has finitely many bits: give bounds in the "
                "model."
            )


def _within_float64(rows: WholeRows, variables: Variables, model: Model) -> tuple[WholeRows, Array]:
    """The rows, of which those too wide for float64 are rounded inward and flagged."""
    wide = small_rows.row_sizes(rows, variables) >= EXACT
    if not wide.any():
        return rows, wide
    # Wide bounds are no reason to round small coefficients.
    wide &= rows.largest() > 2**20
    rows, rounded = small_rows.rounded_inward(rows, variables, wide, _ROUNDED_SIZE)
    if (wide & ~rounded).any():
        names = model.row_names()
        stuck = some_names([names[row] for row in np.flatnonzero(wide & ~rounded)])
        raise TooLarge(
            f"The coefficients of {stuck} have more digits than a sampler can add up exactly, and "
            "rounding would change which points are valid. Write them with fewer digits, allow a "
            "range in place of an equality, or bound the variables."
        )
    return rows, rounded


def _without_fixed_variables(model: Model, decoding: Decoding) -> tuple[Model, Decoding]:
    """Drop the fixed variables, which the rows no longer mention."""
    variables, fixed = model.variables, model.variables.fixed
    if not fixed.any():
        return model, decoding
    free, names = np.flatnonzero(~fixed), variables.names()
    restoring = Decoding.restoring(variables.lower, free)
    substitution = Substitution(
        base=integers(restoring.base),
        start=restoring.matrix.indptr,
        columns=np.arange(len(free)),
        factors=np.ones(len(free), object),
        width=len(free),
    )
    smaller = replace(
        model,
        variables=Variables(
            Family.named("x", [names[k] for k in free]),
            variables.lower[free],
            variables.upper[free],
            variables.integer[free],
        ),
        matrix=model.matrix[:, free],
        objective=substituted(model.objective, substitution),
    )
    return smaller, decoding.through(restoring.base, restoring.matrix, free)
