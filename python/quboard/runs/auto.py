"""The solver ``auto``: the solver that suits a problem, or annealing beside an exact solver."""

from __future__ import annotations

import contextvars
import math
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from quboard.core.clock import Clock
from quboard.core.problem import Problem
from quboard.engines import registry
from quboard.errors import InputError
from quboard.runs.check import beats
from quboard.runs.combine import combined
from quboard.runs.execute import Trail, execute
from quboard.runs.result import Result
from quboard.runs.run import Run

NAME, EXACT, HEURISTIC = "auto", "highs", "anneal"

_HEAD_START = 0.5
"""Seconds in which the exact solver may settle a model before the annealer is loaded."""
_HAND_OVER_SHARE, _HAND_OVER_SECONDS = 0.2, 3.0
"""The annealer's best goes to the exact solver after this share of the time, or these seconds."""
_MOST_PRODUCTS = 200_000
"""With more, a MILP solver does not finish the first relaxation of the linearised model."""
_POLL_SECONDS = 0.02


def is_auto(solver: Any) -> bool:
    return isinstance(solver, str) and solver == NAME


def exact_solver(problem: Problem, full: bool) -> str:
    """Search where the givens make a puzzle hard, and HiGHS everywhere else."""
    return "search" if problem.suits_search and not full else EXACT


def exact_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options given to ``auto``, which are those of its exact solver."""
    return {key.removeprefix(f"{NAME}."): value for key, value in options.items()}


def suits_exact_solver(problem: Problem) -> bool:
    """Whether a MILP solver can be expected to give so much as a bound."""
    return problem.nonzeros <= _MOST_PRODUCTS or problem.product_count <= _MOST_PRODUCTS


def solve_with_annealer(exact: Run, cancel: threading.Event | None = None) -> Result:
    """Do the exact solver's run. Where there is an objective, the annealer runs beside it."""
    problem = exact.problem
    if exact.full or not problem.optimises:
        return execute(exact, cancel=cancel)
    shared = {key: value for key, value in exact.given.items() if key in ("threads", "target")}
    heuristic = Run(problem, registry.find(HEURISTIC), exact.settings, shared)
    if suits_exact_solver(problem):
        return _Portfolio(exact, heuristic, cancel or threading.Event()).solve()
    try:
        return execute(heuristic, cancel=cancel)
    except InputError:
        # Such as a continuous variable, which the annealer does not take.
        return execute(exact, cancel=cancel)


class _Entrant:
    """A run in a thread of its own, which can be watched and called off."""

    def __init__(self, run: Run, pool: ThreadPoolExecutor, began: float) -> None:
        self.run, self.began = run, began
        self.trail, self.cancel = Trail(run), threading.Event()
        context = contextvars.copy_context()
        self.future: Future[Result] = pool.submit(
            context.run, execute, run, trail=self.trail, cancel=self.cancel
        )

    @property
    def refused(self) -> bool:
        """Whether the solver does not take this kind of model."""
        return self.future.done() and isinstance(self.future.exception(), InputError)

    @property
    def settles(self) -> bool:
        """Whether it has ended with a proof, or at the target."""
        if not self.future.done() or self.refused:
            return False
        result = self.future.result()
        return result.status in ("solved", "infeasible", "unbounded") or result.stop == "target"


class _Portfolio:
    """The exact solver on one core and the annealer on the others, until either settles it."""

    def __init__(self, exact: Run, heuristic: Run, cancel: threading.Event) -> None:
        self._cancel = cancel
        self._exact, self._heuristic, self._problem = exact, heuristic, exact.problem
        self._clock = Clock(exact.settings.time_limit)
        self._entrants: list[_Entrant] = []

    def solve(self) -> Result:
        with ThreadPoolExecutor(3) as self._pool:
            try:
                self._race()
            finally:
                for entrant in self._entrants:
                    entrant.cancel.set()
        ran = [entrant for entrant in self._entrants if not entrant.refused]
        if not ran:
            return self._entrants[0].future.result()
        return combined(
            NAME,
            [(each.began, each.future.result()) for each in ran],
            self._exact.settings.time_limit,
        )

    def _race(self) -> None:
        exact = self._enter(self._exact)
        # Its start-up is not on the clock.
        self._wait(lambda: exact.trail.started or exact.future.done())
        self._clock = Clock(self._clock.limit)
        self._wait(exact.future.done, min(_HEAD_START, self._clock.limit / 20))
        if self._settled():
            return
        cores = self._heuristic.settings.cores
        threads = cores if exact.refused else max(1, cores - 1)
        heuristic = self._enter(self._heuristic, threads=threads)
        self._wait(lambda: heuristic.trail.started or heuristic.future.done())
        share = min(_HAND_OVER_SECONDS, _HAND_OVER_SHARE * self._clock.limit)
        self._wait(heuristic.future.done, share)
        if not self._settled() and not exact.future.done():
            self._hand_over(heuristic, exact)
        self._wait(lambda: all(entrant.future.done() for entrant in self._entrants))

    def _hand_over(self, heuristic: _Entrant, exact: _Entrant) -> None:
        """Start the exact solver again from the annealer's point, if that is the better one."""
        found, held = heuristic.trail.latest, exact.trail.latest
        if found.value is None or self._clock.left < self._clock.limit / 2:
            return
        if held.value is not None and not beats(self._problem, found.value, held.value):
            return
        start = self._problem.encode(found.solution) if found.point is None else found.point
        exact.cancel.set()
        self._enter(self._exact, start=start)

    def _enter(self, run: Run, **changes: Any) -> _Entrant:
        settings = replace(run.settings, time_limit=self._clock.left, **changes)
        entrant = _Entrant(replace(run, settings=settings), self._pool, self._clock.spent)
        self._entrants.append(entrant)
        return entrant

    def _settled(self) -> bool:
        """Whether there is nothing left to wait for."""
        return self._cancel.is_set() or any(entrant.settles for entrant in self._entrants)

    def _wait(self, condition: Any, seconds: float = math.inf) -> None:
        """Until the condition holds, the problem is settled, or the seconds have passed."""
        clock = Clock(seconds)
        while clock.left and not condition() and not self._settled():
            running = [each.future for each in self._entrants if not each.future.done()]
            wait(running, min(_POLL_SECONDS, clock.left), "FIRST_COMPLETED")
