"""What two models state differently, in lines for people."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from quboard.core.kinds import Constraints, HigherTerms, Terms
from quboard.core.model import Objective, Variables
from quboard.core.notation import bounded_text, number_text, sum_text
from quboard.errors import and_more, counted, one_line, printable
from quboard.studies.diff.names import matched
from quboard.studies.diff.sides import Side
from quboard.studies.diff.structure import Structure, objective_gap

_MOST_LINES = 50
"""How many differences of one kind are spelt out."""
_MOST_TERMS = 12
_MOST_CHARACTERS = 240


def differences(structure: Structure) -> list[str]:
    """A line for each variable, constraint and cost that differs, up to 50 of each kind."""
    lines = [
        *_unmatched(structure),
        *_cut(_domains(structure), len(structure.other_domain), "variable"),
        *_constraints(structure),
        *_objective(structure),
    ]
    return [printable(line) for line in lines]


def _cut(lines: Iterable[str], total: int, noun: str) -> Iterator[str]:
    yield from islice(lines, _MOST_LINES)
    if total > _MOST_LINES:
        yield f"and {counted(total - _MOST_LINES, f'more {noun}')}"


def _unmatched(structure: Structure) -> Iterator[str]:
    for side, alone in zip(structure.sides, structure.unmatched, strict=True):
        if len(alone):
            names = and_more(
                ", ".join(side.names[k] for k in alone[:_MOST_LINES]), len(alone) - _MOST_LINES
            )
            yield f"only {side.name} has the variable{'s' if len(alone) > 1 else ''} {names}"


def _domains(structure: Structure) -> Iterator[str]:
    for k in structure.other_domain.tolist():
        each = zip(structure.sides, structure.domains, strict=True)
        ours, theirs = (f"{domain_text(side, own, k)} in {side.name}" for side, own in each)
        yield f"{structure.sides[0].names[k]} is {ours}, and {theirs}"


def domain_text(side: Side, domains: Variables, k: int) -> str:
    """A variable's domain, as in ``an integer from 0 to 5``."""
    lower, upper = domains.lower[k], domains.upper[k]
    if lower == upper:
        return f"fixed at {number_text(lower)}"
    if side.spins[k]:
        return "-1 or 1"
    if domains.integer[k] and (lower, upper) == (0, 1):
        return "binary"
    kind = "an integer" if domains.integer[k] else "continuous"
    return f"{kind} from {number_text(lower)} to {number_text(upper)}"


def constraint_line(side: Side, row: int) -> str:
    """A constraint with its name. A long one is cut short."""
    variables, coefficients = side.model.row(row)
    names = [side.names[k] for k in variables[:_MOST_TERMS]]
    body = sum_text(zip(coefficients[:_MOST_TERMS].tolist(), names, strict=True))
    if len(variables) > _MOST_TERMS:
        body += f" + ({counted(len(variables) - _MOST_TERMS, 'more term')})"
    text = bounded_text(body, side.model.lower[row], side.model.upper[row])
    return f"{side.row_names[row]}: {text}"


def other_line(side: Side, group: Constraints, index: int) -> str:
    """The same for a constraint of another kind."""
    text = one_line(group.text(index, side.names), _MOST_CHARACTERS)
    return f"{group.family.names()[index]}: {text}"


class _Extra(NamedTuple):
    """A constraint that the other model lacks: a row of the matrix, or of a ``group``."""

    name: str
    row: int
    group: Constraints | None = None

    def line(self, side: Side) -> str:
        if self.group is None:
            return constraint_line(side, self.row)
        return other_line(side, self.group, self.row)


def _extras(structure: Structure, which: int) -> list[_Extra]:
    side, rows = structure.sides[which], np.unique(structure.extra[which].row).tolist()
    extras = [_Extra(side.row_names[row], row) for row in rows]
    for group in (*structure.others[which], *structure.prices[which]):
        if not isinstance(group, HigherTerms):
            extras += [_Extra(name, k, group) for k, name in enumerate(group.family.names())]
    return extras


def _constraints(structure: Structure) -> Iterator[str]:
    first, second = structure.sides
    ours, theirs = _extras(structure, 0), _extras(structure, 1)
    pairs = matched([each.name for each in ours], [each.name for each in theirs])
    changed = sorted((our, their) for their, our in pairs.items())
    lines = (_changed(structure, ours[our], theirs[their]) for our, their in changed)
    yield from _cut(lines, len(changed), "changed constraint")
    for side, extras, paired in ((first, ours, set(pairs.values())), (second, theirs, set(pairs))):
        alone = [each for k, each in enumerate(extras) if k not in paired]
        lines = (f"only {side.name} has {each.line(side)}" for each in alone)
        yield from _cut(lines, len(alone), "constraint")


def _changed(structure: Structure, our: _Extra, their: _Extra) -> str:
    """Two constraints of one name. Where they are long and linear, their other terms are named."""
    first, second = structure.sides
    text = f"{first.name} has {our.line(first)}, and {second.name} has {their.line(second)}"
    if our.group or their.group:
        return text
    ours, theirs = first.model.matrix[[our.row]], second.model.matrix[[their.row]]
    unequal = np.sort((ours != theirs).indices)
    if max(ours.nnz, theirs.nnz) <= _MOST_TERMS or not len(unequal):
        return text
    terms = [
        f"{first.names[k]} ({number_text(ours[0, k])} against {number_text(theirs[0, k])})"
        for k in unequal[:_MOST_TERMS].tolist()
    ]
    return and_more(f"{text}; they differ in {', '.join(terms)}", len(unequal) - _MOST_TERMS)


def _objective(structure: Structure) -> Iterator[str]:
    first, second = structure.sides
    ours, theirs, gap = first.model.objective, second.model.objective, structure.gap
    if structure.opposed:
        senses = f"{first.name} {sense(ours)}s, and {second.name} {sense(theirs)}s"
        yield senses + (", with every sign reversed" if structure.same_objective else "")
        gap = min(gap, objective_gap(ours, theirs, factor=1), key=_term_count)

    our_higher, their_higher = (_higher_costs(groups) for groups in structure.prices)
    higher = sorted(our_higher.keys() | their_higher.keys())

    def line(term: str, our: float, their: float) -> str:
        costs = f"{number_text(our)} in {first.name}, and {number_text(their)} in {second.name}"
        return f"{term} is {costs}"

    def terms() -> Iterator[str]:
        if gap.constant:
            yield line("the objective's constant", float(ours.constant), float(theirs.constant))
        for k in np.flatnonzero(gap.linear).tolist():
            yield line(f"the cost of {first.names[k]}", ours.linear[k], theirs.linear[k])
        for i, j in zip(gap.first.tolist(), gap.second.tolist(), strict=True):
            product = f"the cost of {first.names[i]} * {first.names[j]}"
            yield line(product, ours.quadratic[i, j], theirs.quadratic[i, j])
        for factors in higher:
            product = f"the cost of {Terms.of([[(1, factors)]]).text(0, first.names)}"
            yield line(product, our_higher.get(factors, 0), their_higher.get(factors, 0))

    yield from _cut(terms(), _term_count(gap) + len(higher), "cost")


def _higher_costs(groups: Iterable[Constraints]) -> dict[tuple[int, ...], float]:
    rows = (group.terms.row(0) for group in groups if isinstance(group, HigherTerms))
    return {tuple(sorted(factors)): cost for row in rows for cost, factors in row}


def _term_count(objective: Objective) -> int:
    linear = int(np.count_nonzero(objective.linear))
    return linear + len(objective.products) + bool(objective.constant)


def sense(objective: Objective) -> str:
    return "maximise" if objective.maximise else "minimise"
