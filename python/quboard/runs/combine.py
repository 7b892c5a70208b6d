"""Several runs on one problem as one result: the best answer and bound, and who found each."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

from quboard.core.incumbent import Incumbent, Number
from quboard.core.problem import Problem
from quboard.core.solver import PROOFS, Status
from quboard.errors import naming_solver
from quboard.runs.check import beats, false_proof, passes_bound
from quboard.runs.result import Result

Leg = tuple[float, Result]
"""The seconds after which a run began, and its result."""


def combined(
    name: str, legs: list[Leg], time_limit: float, borrowers: Container[str] = ()
) -> Result:
    """One record under ``name``. A lone run keeps its own.

    A run that had another solver find its answer names that one in its ``solved_by``. The
    ``borrowers`` have their answers from another run, which gets the credit.

    Raises:
        FalseProof: One run's solution refutes another's proof or bound.
    """
    results = [result for _, result in legs]
    if len(results) == 1 and "solved_by" not in results[0].info:
        return replace(results[0], time_limit=time_limit)
    problem = results[0].problem
    proof = next((result for result in results if result.status in PROOFS), None)
    bounding = proof or _best_bound(results, problem.sign)
    record = replace(
        bounding
        or next((each for each in results if each.stop in ("precision", "option")), results[-1]),
        solver=name,
        seconds=max(began + result.seconds for began, result in legs),
        startup_seconds=results[0].startup_seconds,
        build_seconds=None,
        solve_seconds=None,
        time_limit=time_limit,
        versions={package: v for result in results for package, v in result.versions.items()},
        info={} if bounding is None else {"bound_by": bounding.solver, **_how_proved(bounding)},
    )
    ends = [(t + (r.seconds_to_best or 0), r.exact_objective or 0, r) for t, r in legs if r.checked]
    steps = [(t + seconds, value, r) for t, r in legs for seconds, value in r.history]
    leader, history = _in_order(problem, ends), _in_order(problem, steps).history
    if (best := leader.answer) is None or record.status == "unbounded":
        return record
    for result in results:
        require_unrefuted(result, best)
    own = [end for end in ends if end[2].solver not in borrowers]
    finder = _in_order(problem, own).answer or best
    solver, method = finder.info.get("solved_by", finder.solver), finder.info.get("found_by")
    info = {"found_by": f"{solver} ({method})" if method else solver}
    if not problem.optimises:
        return replace(record, seconds_to_best=leader.seconds_to_best, info=info)
    info |= record.info
    return replace(
        record,
        status="feasible" if proof is None else "solved",
        stop="target" if proof is None and best.stop == "target" else record.stop,
        solution=best.solution,
        exact_objective=best.exact_objective,
        bound=record.bound if proof is None else best.objective,
        history=[(at, problem.sign * float(value)) for at, value in history],
        seconds_to_best=leader.seconds_to_best,
        info={"ran": finder.info["ran"], **info} if "ran" in finder.info else info,
    )


def _how_proved(result: Result) -> dict[str, Any]:
    return {key: result.info[key] for key in ("transforms", "confirmed_by") if key in result.info}


def _best_bound(results: list[Result], sign: int) -> Result | None:
    """The run with the tightest bound; of equals, the one that ran last."""
    bounded = [result for result in reversed(results) if result.bound is not None]
    return max(bounded, key=lambda result: sign * (result.bound or 0), default=None)


def require_unrefuted(claimant: Result, best: Result) -> None:
    problem, value, bound = best.problem, best.exact_objective or 0, claimant.bound
    if claimant.status == "infeasible":
        claim = "that there is no solution"
    elif claimant.status == "solved" and beats(problem, value, claimant.exact_objective or 0):
        claim = f"that {claimant.objective:.15g} is best"
    elif bound is not None and passes_bound(problem, float(value), bound):
        claim = f"that no solution is better than {bound:.15g}"
    else:
        return
    with naming_solver(claimant.solver):
        raise false_proof(f"it claims {claim}, yet {best.solver} found {best.objective:.15g}")


def solved_if_no_objective(result: Result) -> Result:
    """With no objective, a checked answer leaves nothing to prove, whoever has found it."""
    is_all = result.checked and not result.problem.optimises and result.stop != "option"
    return replace(result, status="solved", stop="finished") if is_all else result


def without_claims(result: Result) -> Result:
    """What is left of a run whose proofs are not believed: its checked solution, if it has one."""
    status: Status = "feasible" if result.checked else "unknown"
    return replace(result, status=status, bound=None)


def _in_order(
    problem: Problem, offers: Iterable[tuple[float, Number, Result]]
) -> Incumbent[Result]:
    """The best of answers that each came after some seconds, with some objective."""
    best = Incumbent[Result](continuous=problem.has_continuous)
    for seconds, value, result in sorted(offers, key=lambda offer: offer[0]):
        best.offer(result, problem.sign * value, seconds)
    return best
