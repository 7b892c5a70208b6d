"""Follow a solve from the caller: show it each better answer, and end it at a word or a gap."""

from __future__ import annotations

import contextvars
import math
import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

import numpy as np

from quboard.core.clock import Clock
from quboard.core.incumbent import Incumbent
from quboard.core.solver import PROOFS, Stop
from quboard.errors import FalseProof, naming_solver
from quboard.runs.check import checked_solution, exact_objective, passes_bound
from quboard.runs.combine import require_unrefuted, solved_if_no_objective
from quboard.runs.execute import Reported
from quboard.runs.result import Result
from quboard.runs.run import Run, software_versions
from quboard.runtime.events import listening

OnSolution = Callable[[Result], object]
Solve = Callable[[threading.Event], Result]
"""Does a run, and ends it when the event is set."""

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.2
"""At the gap a MILP solver is about to stop by itself, which keeps its worker for the next run."""


class Watch:
    """The best checked answer and the best bound of all that works on one run.

    Args:
        run: The run as the user asked for it.
        name: The solver's name in a result, which may be ``auto``.
        on_solution: Gets each better answer in the caller's own thread. True ends the run.
    """

    def __init__(self, run: Run, name: str, on_solution: OnSolution | None) -> None:
        self._run, self._name, self._on_solution = run, name, on_solution
        self._problem, self._clock = run.problem, Clock(run.settings.time_limit)
        continuous = run.problem.optimises and run.problem.has_continuous
        self._best = Incumbent[Result](continuous=continuous, gap=run.settings.gap)
        self._stop: Stop | None = None

    @property
    def was_stopped(self) -> bool:
        """Whether ``on_solution`` has asked for the end."""
        return self._stop == "on_solution"

    def offer(self, found: Result) -> None:
        """Take a checked answer, and show it if it is better."""
        value = self._problem.sign * (found.exact_objective or 0)
        improves = self._best.offer(found, value, found.seconds_to_best or 0.0)
        if improves and self._on_solution:
            shown = self._so_far()
            if shown.status != "solved":
                shown = replace(shown, stop="running")
            reply = self._on_solution(shown)
            # A lambda that writes or plots returns something, and does not mean to stop.
            if isinstance(reply, bool | np.bool_) and reply:
                self._stop = "on_solution"

    def follow(self, solve: Solve, cancel: threading.Event, began: float = 0.0) -> Result:
        """The result of a run that begins after these seconds, or a better answer offered."""
        if self._stop or (self._best.answer and not self._problem.optimises):
            return self._so_far()
        is_watched = self._on_solution or self._run.settings.gap
        result = self._in_background(solve, cancel, began) if is_watched else solve(cancel)
        result = replace(
            result,
            time_limit=self._run.settings.time_limit,
            seconds=began + result.seconds,
            history=[(began + at, value) for at, value in result.history],
            seconds_to_best=began + (result.seconds_to_best or 0) if result.checked else None,
        )
        is_settled = result.status in PROOFS or result.stop == "gap"
        if self.was_stopped or (self._stop and not is_settled):
            best = self._so_far()
            return replace(
                best,
                seconds=result.seconds,
                startup_seconds=result.startup_seconds,
                info={**result.info, **best.info},
            )
        if result.checked:
            self.offer(result)
        return self.with_best(result)

    def _in_background(self, solve: Solve, cancel: threading.Event, began: float) -> Result:
        """Solve in another thread, so that a slow ``on_solution`` cannot hold up the deadline."""
        reports: queue.SimpleQueue[Reported | None] = queue.SimpleQueue()
        ending = threading.Event()
        # Only that thread is heard: ``on_solution`` may solve another problem in this one.
        with listening(reports.put, Reported):
            context = contextvars.copy_context()
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(context.run, solve, ending)
            future.add_done_callback(lambda _: reports.put(None))
            try:
                # Once the time is up, the last answer stands for those that are still waiting.
                while not (self._stop or cancel.is_set() or (future.done() and self._is_late)):
                    with suppress(queue.Empty):
                        if (report := reports.get(timeout=_POLL_SECONDS)) is None:
                            break
                        self._take(report, began)
                if self._stop == "gap":
                    wait([future], _GRACE_SECONDS)
            finally:
                ending.set()
        return future.result()

    @property
    def _is_late(self) -> bool:
        return not self._clock.left

    def _take(self, report: Reported, began: float) -> None:
        problem, best, outcome = self._problem, self._best, report.outcome
        if outcome.bound is not None:
            best.raise_bound(problem.sign * outcome.bound)
        if outcome.has_answer and (
            outcome.value is None or best.is_improved_by(problem.sign * outcome.value)
        ):
            with naming_solver(report.solver):
                solution = checked_solution(problem, outcome)
            seconds = began + report.seconds
            self.offer(answer_of(self._run, solution, seconds, report.solver))
        # With the gap all but closed, the solver's own proof is about to come.
        is_open = best.is_improved_by(best.bound)
        if best.is_within_gap and is_open and not self._stop:
            self._stop = "gap"

    def _so_far(self) -> Result:
        """The best answer, with what else is known by now."""
        best, problem = self._best, self._problem
        assert best.answer is not None
        found = replace(best.answer, solver=self._name, stop=self._stop or best.answer.stop)
        if not problem.optimises:
            return solved_if_no_objective(found)
        bound = problem.sign * float(best.bound) if math.isfinite(best.bound) else None
        if bound is not None and passes_bound(problem, found.objective or 0.0, bound):
            bound = None
        return replace(found, bound=found.bound if bound is None else bound, history=self._history)

    @property
    def _history(self) -> list[tuple[float, float]]:
        return [(at, self._problem.sign * float(value)) for at, value in self._best.history]

    def with_best(self, result: Result) -> Result:
        """The result, with the best that was offered if its own answer is worse."""
        best = self._best.answer
        if best is None or best is result or result.status == "unbounded":
            return result
        if result.checked and result.exact_objective == best.exact_objective:
            return result
        try:
            require_unrefuted(result, best)
        except FalseProof as error:
            result = replace(
                result, status="feasible", stop="failed", bound=None, detail=str(error)
            )
        is_proved = result.status == "solved"
        return replace(
            result,
            status="solved" if is_proved else "feasible",
            stop="finished" if result.stop == "gave_up" else result.stop,
            solution=best.solution,
            exact_objective=best.exact_objective,
            bound=best.objective if is_proved else result.bound,
            history=self._history,
            seconds_to_best=best.seconds_to_best,
            info={**result.info, **best.info},
        )


def answer_of(run: Run, solution: object, seconds: float, finder: str) -> Result:
    """The record of a checked solution that a run has while it goes on."""
    return Result(
        problem=run.problem,
        solver=run.solver.name,
        status="feasible",
        stop="time_limit",
        seed=run.settings.seed,
        solution=solution,
        exact_objective=exact_objective(run.problem, solution),
        seconds=seconds,
        seconds_to_best=seconds,
        time_limit=run.settings.time_limit,
        options=dict(run.given),
        versions=software_versions(run.solver.packages),
        info={"found_by": finder} | ({"simulated": True} if run.solver.simulated else {}),
    )
