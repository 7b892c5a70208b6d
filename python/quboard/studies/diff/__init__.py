"""Whether two models are the same, equivalent or different.

Variables are paired by name (``names``, ``sides``), and the statements compared (``structure``,
``statements``). What is left over goes to a MILP solver (``proof``, ``questions``, ``excess``),
whose points are checked against both models (``witness``).
"""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from quboard.core.clock import Clock
from quboard.core.printable import Printable
from quboard.core.problem import Problem
from quboard.errors import InputError
from quboard.problems import registry
from quboard.runs.execute import launch
from quboard.runs.run import Run, find_kind
from quboard.runtime.events import Progress, emit
from quboard.studies.diff.differences import differences
from quboard.studies.diff.proof import TIME_RAN_OUT, Proof, settle
from quboard.studies.diff.questions import Unsettled
from quboard.studies.diff.sides import Side, aligned
from quboard.studies.diff.structure import Structure, compared
from quboard.studies.diff.witness import Witness, loose

Verdict = Literal["same", "equivalent", "different", "unknown"]

_OTHER_VARIABLES = (
    "They do not have the same variables, so no point of one is a point of the other. "
    "If some are only named differently, rename them."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Diff(Printable):
    """How two models compare. Each pair has the first model's part, then the second's.

    Attributes:
        verdict: ``same`` as written, ``equivalent`` by proof, ``different`` or ``unknown``.
        models: What the two are called here.
        detail: The reason for the verdict, in sentences.
        differences: What is written differently, in up to 50 lines of each kind.
        unmatched: The variables that have no partner in the other model.
        witness: A point that tells them apart, in the first model's labels.
        admitted: Whether each model admits the witness.
        objectives: The witness's value in each model, if both admit it.
        seconds: The time for the comparison, without reading the models.
    """

    verdict: Verdict
    models: tuple[str, str]
    detail: str
    differences: list[str]
    unmatched: tuple[list[str], list[str]]
    witness: dict[Hashable, float] | None = field(default=None, repr=False)
    admitted: tuple[bool, bool] | None = None
    objectives: tuple[float, float] | None = None
    seconds: float = 0.0

    def to_json(self) -> dict[str, Any]:
        by_name = self.witness and {str(label): value for label, value in self.witness.items()}
        return super()._json_fields() | {"witness": by_name}


def diff(
    first: Any, second: Any, solver: Any = "auto", *, time_limit: float = 60, seed: int = 0
) -> Diff:
    """Say whether two models admit the same points and value them alike.

    Args:
        first: The path of a model's file or script, or anything that ``solve`` takes.
        second: The model to hold against it.
        solver: The MILP solver for what is written differently. ``auto`` is HiGHS.
        time_limit: Seconds for that solver.
        seed: The solver's seed.

    >>> import quboard
    >>> diff(quboard.Queens(4, pins=[(1, 2)]), quboard.Queens(4, pins=[(2, 4)])).verdict
    'equivalent'
    """
    if isinstance(first, str) and isinstance(second, str) and first == second == "-":
        raise InputError("Only one of the two can come from standard input. Give a file.")
    chosen = find_kind(solver, "milp", "highs")
    problems = _problem(first), _problem(second)
    run = Run.of(problems[0], chosen, time_limit=time_limit, seed=seed)
    emit(Progress("comparing the models as they are written"))
    clock, names = Clock(), _names((first, second), problems)
    sides = (Side.of(name, *each.as_written()) for name, each in zip(names, problems, strict=True))
    structure = compared(*aligned(*sides))
    found = _judged(structure, run)
    return replace(found, witness=_by_label(found.witness, problems), seconds=clock.spent)


def _by_label(values: Any, problems: tuple[Problem, Problem]) -> dict[Hashable, float] | None:
    if values is None:
        return None
    label_of: dict[str, Hashable] = {}
    for variables in (problem.solution_variables() for problem in reversed(problems)):
        label_of.update(zip(variables.names(), variables.labels(), strict=True))
    return {label_of.get(name, name): value for name, value in values.items()}


def _problem(given: Any) -> Problem:
    if isinstance(given, str | os.PathLike):
        return registry.read("model", os.fspath(given))
    return registry.as_problem(given)


def _names(given: tuple[Any, Any], problems: tuple[Problem, Problem]) -> tuple[str, str]:
    """The shortest of their usual names that tell the two apart."""
    first, second = (each.title.removeprefix("model ") for each in problems)
    if first == second and all(isinstance(each, str | os.PathLike) for each in given):
        first, second = map(str, given)
    return (first, second) if first != second else ("the first model", "the second model")


def _judged(structure: Structure, run: Run) -> Diff:
    first, second = structure.sides
    ours, theirs = ([first.names[k] for k in alone.tolist()] for alone in structure.unmatched)
    found = partial(
        Diff,
        models=(first.name, second.name),
        differences=differences(structure),
        unmatched=(ours, theirs),
    )
    if structure.same:
        return found(
            verdict="same", detail="They have the same domains, constraints and objective."
        )
    if structure.same_constraints and structure.same_objective and not ours and not theirs:
        return found(verdict="equivalent", detail="They admit the same points and rank them alike.")
    answer = launch(run, partial(settle, structure)).value or TIME_RAN_OUT
    if isinstance(answer, Witness):
        values = answer.values and (float(answer.values[0]), float(answer.values[1]))
        return found(
            verdict="different",
            detail=answer.reason,
            witness=_named_values(structure, answer),
            admitted=answer.admitted,
            objectives=values,
        )
    if loose(first, second).any() or loose(second, first).any():
        return found(verdict="different", detail=_OTHER_VARIABLES)
    if isinstance(answer, Unsettled):
        return found(verdict="unknown", detail=answer.reason)
    return found(verdict="equivalent", detail=_proved(structure, answer, run.solver.name))


def _named_values(structure: Structure, witness: Witness) -> dict[Hashable, float]:
    """The witness without the variables to which the model that admits it gives no value."""
    first, second = structure.sides
    unknown = loose(second, first) if witness.admitted[0] else loose(first, second)
    each = zip(first.names, witness.point.tolist(), unknown.tolist(), strict=True)
    return {
        name: int(value) if value.is_integer() else value
        for name, value, is_unknown in each
        if not is_unknown
    }


def _proved(structure: Structure, proof: Proof, solver: str) -> str:
    if proof.empty:
        return f"Neither admits any point, as {solver} proved."
    values = "with opposite signs" if structure.opposed else "alike"
    detail = f"They admit the same points and value them {values}, as {solver} proved"
    if not all(side.model.variables.integer.all() for side in structure.sides):
        detail += " to the tolerance of continuous variables"
    if any(map(len, structure.unmatched)):
        detail += ". The variables that only one has are fixed or unused"
    return f"{detail}."
