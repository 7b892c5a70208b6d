"""A point that tells two models apart, checked against both as they are written."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from quboard.core.model import Array
from quboard.core.notation import number_text
from quboard.errors import printable
from quboard.studies.diff.differences import constraint_line, domain_text, other_line, sense
from quboard.studies.diff.excess import Excess
from quboard.studies.diff.sides import Side
from quboard.studies.diff.structure import Structure


@dataclass(frozen=True, eq=False)
class Witness:
    """A point, whether each model admits it, and in a sentence how it tells them apart."""

    point: Array
    admitted: tuple[bool, bool]
    reason: str
    values: tuple[Fraction, Fraction] | None = None
    """Its objective in each model, if both admit it."""


def idle(side: Side, other: Side) -> Array:
    """The variables that only ``side`` has, and that cannot matter: the fixed and the unused."""
    variables = side.model.variables
    can_rest = variables.fixed | (~side.used & (variables.lower <= variables.upper))
    return side.has & ~other.has & can_rest


def loose(side: Side, other: Side) -> Array:
    """The other variables that only ``side`` has. No point of ``other`` says what they are."""
    return side.has & ~other.has & ~idle(side, other)


def resting_values(side: Side) -> Array:
    """A value within each variable's domain."""
    variables = side.model.variables
    return np.clip(side.spins.astype(float), variables.lower, variables.upper)


def inexact(structure: Structure) -> Array:
    """The variables whose costs carry a tolerance: continuous in both models, and not fixed."""
    ours, theirs = (side.model.variables for side in structure.sides)
    return ~ours.integer & ~theirs.integer & ~(ours.fixed & theirs.fixed)


def cost_unit(structure: Structure) -> float:
    """What the tolerance on objectives is at least relative to: 1, or less for tiny costs."""
    objectives = [side.model.objective for side in structure.sides]
    costs = [part for each in objectives for part in (each.linear, each.products)]
    costs += [group.terms.coefficients for own in structure.prices for group in own]
    return float(min(1, np.abs(np.concatenate(costs)).max(initial=0))) or 1.0


def witness_at(structure: Structure, which: int, point: Array) -> Witness | None:
    """The witness that a point of side ``which`` is, if it is one."""
    side, other = structure.sides[which], structure.sides[1 - which]
    point = np.where(side.has, point, resting_values(other))
    if _refusal(side, point, np.zeros(len(point), bool)):
        return None
    if refusal := _refusal(other, point, loose(other, side)):
        reason = f"{side.name} admits the point, and {other.name} does not: {refusal}"
        return Witness(point, (which == 0, which == 1), printable(reason))
    if loose(side, other).any() or loose(other, side).any():
        return None
    if structure.same_objective:
        return None
    gap = Excess.of_objectives(structure, 1)
    allowed = gap.allowance(inexact(structure), point, cost_unit(structure))
    first, second = structure.sides
    values = first.model.value(point), second.model.value(point)
    if abs(values[0] - structure.factor * values[1]) <= allowed:
        return None
    return Witness(point, (True, True), printable(_valued(structure, values)), values)


def _refusal(side: Side, point: Array, unknown: Array) -> str | None:
    """A rule that the point breaks whatever the values of the ``unknown`` variables."""
    model = side.model
    outside = side.outside(point) & ~unknown
    if outside.any():
        k = int(np.argmax(outside))
        domain = domain_text(side, model.variables, k)
        return f"{side.names[k]} is {number_text(point[k])}, and must be {domain}."
    broken = np.flatnonzero(model.broken(point) & (abs(model.matrix) @ unknown == 0))
    if len(broken):
        return f"it breaks {constraint_line(side, broken[0])}."
    for group in model.hard:
        broken = np.flatnonzero(group.broken(model.variables, point) & ~group.involving(unknown))
        if len(broken):
            return f"it breaks {other_line(side, group, broken[0])}."
    return None


def _valued(structure: Structure, values: tuple[Fraction, Fraction]) -> str:
    texts = [number_text(float(value)) for value in values]
    if texts[0] == texts[1] and values[0] != values[1]:
        texts = [str(value) for value in values]
    ours, theirs = (
        f"{text} in {side.name}"
        + (f", which {sense(side.model.objective)}s" if structure.opposed else "")
        for text, side in zip(texts, structure.sides, strict=True)
    )
    return f"Both admit the point. Its objective is {ours}, and {theirs}."
