"""An exact solver and a heuristic on one problem, until either settles it or the time is up."""

from __future__ import annotations

import contextvars
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any

from quboard.core.clock import Clock
from quboard.core.incumbent import Incumbent
from quboard.core.model import Array
from quboard.core.solver import PROOFS
from quboard.errors import FalseProof, InputError, NoVerdict, SolverError, one_line
from quboard.runs.combine import combined, without_claims
from quboard.runs.execute import Trail, execute
from quboard.runs.result import Result
from quboard.runs.run import Run

_HEAD_START_SHARE, _HEAD_START_SECONDS = 0.05, 0.5
"""The exact solver runs alone for this share of the time, or these seconds if they are less."""
_HEAD_START_NONZEROS = 1_000_000
"""A larger model is not settled at once, and takes each worker seconds to load."""
_HAND_OVER_SHARE, _HAND_OVER_SECONDS = 0.2, 3.0
"""After this share, or these seconds, the exact solver gets the heuristic's best point."""
_HOPELESS_PRODUCTS = 1000
_POLL_SECONDS = 0.02
_OUT_OF_REACH = "A proof is far out of reach. To search for longer, give --time-limit."


@dataclass(frozen=True)
class Patience:
    """With no time limit given, a model with many products and a wider gap gets no longer."""

    seconds: float = 5.0
    gap: float = 0.1


class _Half:
    """A run in a thread of its own, which can be watched and called off."""

    def __init__(self, run: Run, pool: ThreadPoolExecutor, began: float) -> None:
        self.run, self.began = run, began
        self.trail, self.cancel = Trail(run), threading.Event()
        self.future: Future[Result] = pool.submit(
            contextvars.copy_context().run,
            execute,
            run,
            trail=self.trail,
            cancel=self.cancel,
            keep_answer=True,
        )

    def has_started(self) -> bool:
        return self.trail.started or self.future.done()

    @property
    def result(self) -> Result | None:
        """None while it runs, if it does not take the model, or if it failed with no answer."""
        if not self.future.done():
            return None
        try:
            return self.future.result()
        except (InputError, SolverError, NoVerdict):
            return None

    @property
    def failure(self) -> str | None:
        """Why it has died, if it has."""
        if result := self.result:
            return result.detail if result.stop == "failed" else None
        error = self.future.exception() if self.future.done() else None
        return one_line(error) if isinstance(error, SolverError | NoVerdict) else None

    @property
    def dropped_out(self) -> bool:
        """Whether it has died, or does not take this kind of model."""
        return self.future.done() and (self.result is None or self.failure is not None)

    @property
    def settles(self) -> bool:
        """Whether it has ended with a proof, or at the target."""
        result = self.result
        return result is not None and (result.status in PROOFS or result.stop == "target")


class Portfolio:
    """The exact solver on one core and the heuristic on the others; on one core they take turns."""

    def __init__(
        self,
        exact: Run,
        heuristic: Run,
        cancel: threading.Event,
        patience: Patience | None = None,
    ) -> None:
        self._exact, self._heuristic, self._cancel = exact, heuristic, cancel
        self._patience = patience or Patience()
        self._problem, self._clock = exact.problem, Clock(exact.settings.time_limit)
        self._halves: list[_Half] = []
        self._pool = ThreadPoolExecutor(3)
        self._gave_up = False

    def solve(self, name: str) -> Result:
        """The runs' results as one, under this solver's name."""
        with self._pool:
            try:
                self._compete()
            finally:
                for half in self._halves:
                    half.cancel.set()
        legs = [(each.began, result) for each in self._halves if (result := each.result)]
        failures = [failure for each in self._halves if (failure := each.failure)]
        if not any(
            result.checked or result.solver == self._exact.solver.name for _, result in legs
        ):
            # There is nothing to give but the exact solver's error.
            return self._halves[0].future.result()
        try:
            result = combined(name, legs, self._clock.limit)
        except FalseProof as error:
            failures.append(str(error))
            legs = [(began, without_claims(each)) for began, each in legs]
            result = replace(combined(name, legs, self._clock.limit), stop="failed")
        if failures:
            stands = ["The other half's work stands."] if len(failures) < len(self._halves) else []
            said = dict.fromkeys([*failures, *stands, result.detail])
            return replace(result, detail=" ".join(filter(None, said)))
        if self._gave_up and result.status == "feasible":
            return replace(result, stop="finished", detail=_OUT_OF_REACH)
        return result

    def _compete(self) -> None:
        limit, cores = self._clock.limit, self._heuristic.settings.cores
        exact, heuristic = self._enter(self._exact), None
        if cores > 1 and self._problem.nonzeros > _HEAD_START_NONZEROS:
            heuristic = self._enter(self._heuristic, threads=cores - 1)
        # Start-up is not on the clock.
        self._wait(exact.has_started)
        self._clock = Clock(limit)
        self._wait(exact.future.done, min(_HEAD_START_SECONDS, _HEAD_START_SHARE * limit))
        if self._settled():
            return
        if cores == 1 and not exact.dropped_out:
            self._take_turns(exact)
        else:
            free = cores if exact.dropped_out else cores - 1
            self._hand_over(exact, heuristic or self._enter(self._heuristic, threads=free))
        self._wait(lambda: all(each.future.done() for each in self._halves) or self._is_hopeless())

    def _hand_over(self, exact: _Half, heuristic: _Half) -> None:
        """Start the exact solver again from the heuristic's point, if that leads early on."""
        self._wait(heuristic.has_started)
        share = min(_HAND_OVER_SECONDS, _HAND_OVER_SHARE * self._clock.limit)
        self._wait(heuristic.future.done, share)
        is_early = self._clock.left > self._clock.limit / 2
        leader = self._leader()
        if is_early and leader is heuristic and not exact.future.done() and not self._settled():
            exact.cancel.set()
            self._enter(self._exact, start=self._point_of(leader))

    def _take_turns(self, exact: _Half) -> None:
        if self._problem.has_continuous:
            # The heuristic would most likely sit out, after the exact solver had lost its work.
            self._wait(exact.future.done)
            if exact.failure and self._clock.left:
                self._enter(self._heuristic)
            return
        exact.cancel.set()
        left = self._clock.left
        heuristic = self._enter(self._heuristic, time_limit=left / 2)
        self._wait(heuristic.future.done)
        if self._settled():
            return
        used = heuristic.result.seconds if heuristic.result else 0.0
        began, leader = heuristic.began + used, self._leader()
        start = None if leader is None else self._point_of(leader)
        self._enter(self._exact, time_limit=max(0.0, left - used), start=start).began = began

    def _leader(self) -> _Half | None:
        """Who has the best answer so far; of equals, the first to enter."""
        leader = Incumbent[_Half](continuous=self._problem.has_continuous)
        for half in self._halves:
            if half.trail.latest.has_answer and leader.is_improved_by(half.trail.best.value):
                leader.offer(half, half.trail.best.value)
        return leader.answer

    def _point_of(self, half: _Half) -> Array:
        found = half.trail.latest
        return self._problem.encode(found.solution) if found.point is None else found.point

    def _is_hopeless(self) -> bool:
        """Whether, with no time limit given, the heuristic is done and no proof will come."""
        heuristics = [each for each in self._halves if not each.run.solver.proves]
        if self._exact.settings.use_all_time or self._clock.spent < self._patience.seconds:
            return False
        if not heuristics or not heuristics[0].future.done():
            return False
        if self._problem.product_count <= _HOPELESS_PRODUCTS:
            return False
        value = heuristics[0].trail.latest.value
        bounds = [each.trail.latest.bound for each in self._halves]
        self._gave_up = value is not None and all(
            bound is None or abs(bound - value) > self._patience.gap * abs(value)
            for bound in bounds
        )
        return self._gave_up

    def _enter(self, run: Run, **changes: Any) -> _Half:
        settings = replace(run.settings, **{"time_limit": self._clock.left, **changes})
        half = _Half(replace(run, settings=settings), self._pool, self._clock.spent)
        self._halves.append(half)
        return half

    def _settled(self) -> bool:
        """Whether there is nothing left to wait for."""
        return self._cancel.is_set() or any(half.settles for half in self._halves)

    def _wait(self, condition: Callable[[], bool], seconds: float = math.inf) -> None:
        """Until the condition holds, the problem is settled, or the seconds have passed."""
        clock = Clock(seconds)
        while clock.left and not condition() and not self._settled():
            running = [each.future for each in self._halves if not each.future.done()]
            wait(running, min(_POLL_SECONDS, clock.left), "FIRST_COMPLETED")
