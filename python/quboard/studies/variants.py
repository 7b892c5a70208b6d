"""The variants of a model, as it is written, that ``diff`` and ``explain`` give to a solver.

A big-M or a product's linear form needs bounds. Without them, the model within a box can still
show that there is a point, and the model with fewer constraints that there is none.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from quboard.core.clock import Clock
from quboard.core.kinds import Constraints, HigherTerms, Indicators, Polynomials, Terms
from quboard.core.model import Array, Model, Rows, Variables
from quboard.errors import printable
from quboard.transforms.extension import Extension

BOXES = (1e1, 1e3, 1e6, 1e9)
"""Where variables are unbounded, points are looked for within each of these sizes."""
_BOX_SECONDS = 2.0


def box_clock(clock: Clock) -> Clock:
    """The time for one box. It is short, since to prove that a box is empty would show nothing."""
    return Clock(min(_BOX_SECONDS, clock.left / len(BOXES)))


def boxed(model: Model, size: float) -> Model:
    """The model with a bound of this size where it has none, counted from the opposite bound."""
    lower, upper = model.variables.lower, model.variables.upper
    middle = np.clip(0, lower, upper)
    lower = np.where(np.isinf(lower), middle - size, lower)
    upper = np.where(np.isinf(upper), middle + size, upper)
    return replace(model, variables=replace(model.variables, lower=lower, upper=upper))


def within(model: Model, variable: int, least: float, most: float) -> Model:
    """The model with one variable held to a range. Its bounds cross if it has no value there."""
    lower, upper = model.variables.lower.copy(), model.variables.upper.copy()
    if model.variables.integer[variable]:
        least, most = np.ceil(least), np.floor(most)
    lower[variable], upper[variable] = max(lower[variable], least), min(upper[variable], most)
    return replace(model, variables=replace(model.variables, lower=lower, upper=upper))


def with_switches_applied(model: Model) -> Model:
    """The model in which each indicator with a fixed switch is a plain constraint, or is gone."""
    variables, rows, others = model.variables, [], []
    for group in model.others:
        if not isinstance(group, Indicators):
            others.append(group)
            continue
        fixed = variables.fixed[group.switch]
        on = group.only(np.flatnonzero(fixed & (variables.lower[group.switch] == group.when)))
        if on.terms.degree > 1:
            others.append(Polynomials(on.family, on.terms, on.lower, on.upper))
        else:
            rows.append(Rows(on.family, on.terms.matrix(len(variables)), on.lower, on.upper))
        others.append(group.only(np.flatnonzero(~fixed)))
    return replace(model.with_rows(rows), others=tuple(filter(len, others)))


def with_spin_bits(model: Model, spins: Array) -> Model:
    """The model with a binary after its variables for each spin, which keeps that from being 0."""
    if not spins.any():
        return model
    extension, each, ones = Extension(model), np.arange(spins.sum()), np.ones(spins.sum())
    bits = extension.add_variables(0 * ones, ones)
    extension.add_rows("spin", [(each, bits, 2), (each, np.flatnonzero(spins), -1)], ones, ones)
    return extension.model(model.objective)


def lacks_form(group: Constraints, variables: Variables) -> Array:
    """Which constraints may have no linear form within these domains."""
    terms = group.terms
    lacking = _continuous_products(terms, variables) | _needs_bounds(group, variables)
    return np.bincount(terms.rows, lacking, len(group)) > 0


def with_linear_forms(model: Model, variables: Variables) -> Model:
    """The model without the constraints that may have no linear form within these domains."""
    kept = (group.only(np.flatnonzero(~lacks_form(group, variables))) for group in model.others)
    return replace(model, others=tuple(filter(len, kept)))


def why_no_form(
    groups: Iterable[Constraints], variables: Variables, names: Sequence[str]
) -> str | None:
    """The first constraint that has no linear form, with the cause, as a sentence."""
    for whole in groups:
        group = whole.only(np.flatnonzero(lacks_form(whole, variables))[:1])
        if not len(group):
            continue
        factors = group.terms.where(_needs_bounds(group, variables)).factors
        unbounded = factors[np.isinf(variables.reach[factors])]
        cause = "it multiplies continuous variables"
        if len(unbounded):
            cause = f"{names[unbounded[0]]} is unbounded"
        name = "the objective" if isinstance(group, HigherTerms) else group.family.names()[0]
        return printable(f"There is no exact linear form of {name}, since {cause}.")
    return None


def _continuous_products(terms: Terms, variables: Variables) -> Array:
    return terms.per_term(np.add, (~variables.integer).astype(int)) > 1


def _needs_bounds(group: Constraints, variables: Variables) -> Array:
    """Which terms have an unbounded variable. In a polynomial, that matters only in a product."""
    unbounded = group.terms.per_term(np.logical_or, np.isinf(variables.reach))
    if not isinstance(group, Polynomials | HigherTerms):
        return unbounded
    moving = ~(variables.fixed & variables.integer)
    return unbounded & (group.terms.per_term(np.add, moving.astype(int)) > 1)
