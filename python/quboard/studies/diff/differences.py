"""What two models state differently, in lines for people."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from quboard.core.model import Objective, Variables
from quboard.core.notation import bounded_text, number_text, sum_text
from quboard.errors import counted, printable
from quboard.studies.diff.names import matched
from quboard.studies.diff.sides import Side
from quboard.studies.diff.structure import Structure, objective_gap

_MOST_LINES = 50
"""How many differences of one kind are spelt out."""
_MOST_TERMS = 12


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


def _listed(items: Sequence[str], total: int) -> str:
    return ", ".join(items) + (f" and {total - len(items):,} more" if total > len(items) else "")


def _unmatched(structure: Structure) -> Iterator[str]:
    for side, alone in zip(structure.sides, structure.unmatched, strict=True):
        if len(alone):
            names = _listed([side.names[k] for k in alone[:_MOST_LINES]], len(alone))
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


def _constraints(structure: Structure) -> Iterator[str]:
    first, second = structure.sides
    ours, theirs = (np.unique(extra.row).tolist() for extra in structure.extra)
    pairs = matched([first.row_names[r] for r in ours], [second.row_names[r] for r in theirs])
    changed = {ours[our]: theirs[their] for their, our in pairs.items()}
    lines = (_changed(structure, our, their) for our, their in sorted(changed.items()))
    yield from _cut(lines, len(changed), "changed constraint")
    for side, rows, paired in ((first, ours, changed), (second, theirs, changed.values())):
        alone = sorted(set(rows) - set(paired))
        lines = (f"only {side.name} has {constraint_line(side, row)}" for row in alone)
        yield from _cut(lines, len(alone), "constraint")


def _changed(structure: Structure, our: int, their: int) -> str:
    """Two constraints of one name. Where they are long, the terms that differ are named."""
    first, second = structure.sides
    text = (
        f"{first.name} has {constraint_line(first, our)}, "
        f"and {second.name} has {constraint_line(second, their)}"
    )
    ours, theirs = first.model.matrix[[our]], second.model.matrix[[their]]
    unequal = np.sort((ours != theirs).indices)
    if max(ours.nnz, theirs.nnz) <= _MOST_TERMS or not len(unequal):
        return text
    terms = [
        f"{first.names[k]} ({number_text(ours[0, k])} against {number_text(theirs[0, k])})"
        for k in unequal[:_MOST_TERMS].tolist()
    ]
    return f"{text}; they differ in {_listed(terms, len(unequal))}"


def _objective(structure: Structure) -> Iterator[str]:
    first, second = structure.sides
    ours, theirs, gap = first.model.objective, second.model.objective, structure.gap
    if structure.opposed:
        senses = f"{first.name} {sense(ours)}s, and {second.name} {sense(theirs)}s"
        yield senses + (", with every sign reversed" if structure.same_objective else "")
        gap = min(gap, objective_gap(ours, theirs, factor=1), key=_term_count)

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

    yield from _cut(terms(), _term_count(gap), "cost")


def _term_count(objective: Objective) -> int:
    linear = int(np.count_nonzero(objective.linear))
    return linear + len(objective.products) + bool(objective.constant)


def sense(objective: Objective) -> str:
    return "maximise" if objective.maximise else "minimise"
