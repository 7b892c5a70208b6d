"""A Model as text for people: its objective, its constraints by name, and its domains."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from quboard.core.kinds import HigherTerms
from quboard.core.kinds.terms import product_text
from quboard.core.model import Model, Variables
from quboard.core.notation import bounded_text, number_text, sum_text
from quboard.errors import printable
from quboard.formats.tables import is_number


def constraint_text(model: Model, row: int, names: Sequence[str]) -> str:
    """The model's constraint ``row`` without its name, as in ``3 a + 4 b <= 10``.

    ``names`` are the names of all the model's variables.
    """
    variables, coefficients = model.row(row)
    factors = (printable(names[k]) for k in variables.tolist())
    body = sum_text(zip(coefficients.tolist(), factors, strict=True))
    return bounded_text(body, model.lower[row], model.upper[row])


def readable(model: Model) -> Iterator[str]:
    """The lines that state ``model``."""
    # A name that is a number would read as a coefficient.
    own_names = [f"x[{name}]" if is_number(name) else name for name in model.variables.names()]
    names, objective = [printable(name) for name in own_names], model.objective
    higher = [group for group in model.others if isinstance(group, HigherTerms)]
    others = [group for group in model.others if group not in higher]
    if model.optimises or objective.constant:
        terms = list(zip(objective.linear.tolist(), names, strict=True))
        for i, j, product in objective.product_terms():
            terms.append((product, f"{names[i]}^2" if i == j else f"{names[i]} * {names[j]}"))
        sense = "maximise" if objective.maximise else "minimise"
        for added in higher:
            terms += [(a, product_text(each, own_names)) for a, each in added.terms.row(0)]
        yield f"{sense} {sum_text(terms, float(objective.constant))}"
        if len(model.lower) or others or model.variables.fixed.any():
            yield "subject to"
    else:
        yield "find a point such that"
    for row, name in enumerate(model.row_names()):
        yield f"  {printable(name)}: {constraint_text(model, row, names)}"
    for group in others:
        for row, name in enumerate(group.family.names()):
            yield f"  {printable(name)}: {group.text(row, own_names)}"
    for k in np.flatnonzero(model.variables.fixed):
        yield f"  fixed: {names[k]} = {number_text(model.variables.lower[k])}"
    yield from _domains(model.variables, names)


def _domains(variables: Variables, names: list[str]) -> Iterator[str]:
    binary = variables.binary & (variables.lower <= variables.upper)
    if binary.all():
        which = "the variable" if len(names) == 1 else f"each of the {len(names)} variables"
        yield f"where {which} is 0 or 1"
        return
    yield "where"
    for k in np.flatnonzero(~binary & ~variables.fixed):
        kind = "integer" if variables.integer[k] else "continuous"
        yield f"  {kind}: {bounded_text(names[k], variables.lower[k], variables.upper[k])}"
    if binary.any():
        yield "  every other variable is 0 or 1"
