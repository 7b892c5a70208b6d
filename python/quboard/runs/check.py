"""Hold a solver's claim against the problem's own rules."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from quboard.core.exact import rational
from quboard.core.problem import Problem, Solution
from quboard.core.solver import Outcome
from quboard.core.tolerance import TOLERANCE, noise
from quboard.errors import FalseProof, SolverError


def wrong_answer(cause: str) -> SolverError:
    return SolverError(f"gave a wrong answer: {cause}. Try another solver.")


def false_proof(cause: str) -> FalseProof:
    return FalseProof(*wrong_answer(cause).args)


def checked_solution(problem: Problem, outcome: Outcome) -> Solution:
    """The solution of an outcome that claims one."""
    if not outcome.has_answer:
        raise wrong_answer("no solution came with it")
    solution = outcome.solution if outcome.point is None else _decoded(problem, outcome.point)
    if broken := problem.violations(solution):
        raise wrong_answer(broken[0])
    return solution


def _decoded(problem: Problem, point: Any) -> Solution:
    if np.shape(point) != (problem.variable_count,) or not np.isfinite(point).all():
        raise wrong_answer("it does not have one value for each variable")
    return problem.decode(point)


def exact_objective(problem: Problem, solution: Solution) -> Fraction | None:
    value = problem.objective(solution)
    if value is None:
        return None
    return rational(value) if isinstance(value, float) else Fraction(value)


def beats(problem: Problem, value: Fraction | float, other: Fraction | float) -> bool:
    """Whether one objective is better than another: exactly, unless variables are continuous."""
    value, other = (rational(x) if isinstance(x, float) else x for x in (value, other))
    gain = problem.sign * (other - value)
    if gain <= 0 or not problem.has_continuous:
        return gain > 0
    return _is_past_tolerance(problem, float(gain), float(value))


def passes_bound(problem: Problem, value: float, bound: float) -> bool:
    """Whether an objective is better than a solver's bound allows, beyond the bound's rounding."""
    gain = problem.sign * (bound - value)
    if gain <= 0 or not problem.has_continuous:
        return gain > TOLERANCE * max(abs(value), abs(bound))
    return _is_past_tolerance(problem, gain, value)


def _is_past_tolerance(problem: Problem, gain: float, value: float) -> bool:
    """The tolerance is on the part of a value that can change, and not on a date or a constant."""
    from quboard.transforms.bounds import tightened

    if gain > TOLERANCE * max(1.0, abs(value)):
        return True
    if gain <= noise(value):
        return False
    model = problem.model()
    ranges = tightened(model).variables
    at_rest = float(model.objective.value(np.clip(0, ranges.lower, ranges.upper)))
    return gain > TOLERANCE * max(1.0, abs(value - at_rest))
