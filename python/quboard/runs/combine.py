"""Several runs on one problem as one result: the best answer and bound, and who found each."""

from __future__ import annotations

from dataclasses import replace

from quboard.core.solver import PROOFS, Status
from quboard.errors import naming_solver
from quboard.runs.check import beats, false_proof, passes_bound
from quboard.runs.result import Result

Leg = tuple[float, Result]
"""The seconds after which a run began, and its result."""


def combined(name: str, legs: list[Leg], time_limit: float) -> Result:
    """One record under ``name``. A lone run keeps its own.

    Raises:
        FalseProof: One run's solution refutes another's proof or bound.
    """
    results = [result for _, result in legs]
    if len(results) == 1:
        return replace(results[0], time_limit=time_limit)
    sign = results[0].problem.sign
    proof = next((result for result in results if result.status in PROOFS), None)
    bounding = proof or _best_bound(results, sign)
    record = replace(
        bounding or results[-1],
        solver=name,
        seconds=max(began + result.seconds for began, result in legs),
        startup_seconds=results[0].startup_seconds,
        build_seconds=None,
        solve_seconds=None,
        time_limit=time_limit,
        versions={package: v for result in results for package, v in result.versions.items()},
        info={} if bounding is None else {"bound_by": bounding.solver},
    )
    answered = [(began + (r.seconds_to_best or 0), r) for began, r in legs if r.checked]
    if not answered or record.status == "unbounded":
        return record
    seconds, best = min(answered, key=lambda leg: (sign * (leg[1].exact_objective or 0), leg[0]))
    for result in results:
        _require_unrefuted(result, best)
    method = best.info.get("found_by")
    return replace(
        record,
        status="feasible" if proof is None else "solved",
        stop="target" if proof is None and best.stop == "target" else record.stop,
        solution=best.solution,
        exact_objective=best.exact_objective,
        bound=record.bound if proof is None else best.objective,
        history=_merged_history(legs, sign),
        seconds_to_best=seconds,
        info={"found_by": f"{best.solver} ({method})" if method else best.solver, **record.info},
    )


def _best_bound(results: list[Result], sign: int) -> Result | None:
    """The run with the tightest bound; of equals, the one that ran last."""
    bounded = [result for result in reversed(results) if result.bound is not None]
    return max(bounded, key=lambda result: sign * (result.bound or 0), default=None)


def _require_unrefuted(claimant: Result, best: Result) -> None:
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


def without_claims(result: Result) -> Result:
    """What is left of a run whose proofs are not believed: its checked solution, if it has one."""
    status: Status = "feasible" if result.checked else "unknown"
    return replace(result, status=status, bound=None)


def _merged_history(legs: list[Leg], sign: int) -> list[tuple[float, float]]:
    steps = sorted((began + at, value) for began, result in legs for at, value in result.history)
    history: list[tuple[float, float]] = []
    for seconds, value in steps:
        if not history or sign * value < sign * history[-1][1]:
            history.append((seconds, value))
    return history
