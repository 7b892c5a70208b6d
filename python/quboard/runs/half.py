"""One half of ``auto``: a run in a thread of its own, which borrows the other half's points."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from quboard.core.incumbent import Incumbent
from quboard.core.model import Array
from quboard.core.solver import PROOFS
from quboard.errors import InputError, NoVerdict, SolverError, one_line
from quboard.runs.combine import solved_if_no_objective
from quboard.runs.execute import Trail, execute
from quboard.runs.neighbourhoods import has_neighbourhoods, work_in_turns
from quboard.runs.result import Result
from quboard.runs.run import Run
from quboard.runs.work import work
from quboard.runtime.events import Question, ask, listening

_ENDINGS = {"finished": "finished", "gave_up": "gave up", "failed": "failed"}


class _PointWanted(Question):
    """A worker's request for a better point than it has."""


def _borrow() -> Array | None:
    point: Array | None = ask(_PointWanted())
    return point


class Half:
    """A run that can be watched and called off. ``leader`` gives the half with the best answer."""

    def __init__(
        self, run: Run, pool: ThreadPoolExecutor, began: float, leader: Callable[[], Half | None]
    ) -> None:
        self.run, self.began = run, began
        self.trail, self.cancel = Trail(run, began), threading.Event()
        self._leader = leader
        self._borrowed = Incumbent[Half](continuous=run.problem.has_continuous)
        self.future: Future[Result] = pool.submit(contextvars.copy_context().run, self._execute)

    def has_started(self) -> bool:
        return self.trail.started or self.future.done()

    @property
    def result(self) -> Result | None:
        """None while it runs, if it does not take the model, or if it failed with no answer."""
        if not self.future.done():
            return None
        try:
            return solved_if_no_objective(self.future.result())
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
        """Whether it has ended with a proof, or at the target or the gap."""
        result = self.result
        return result is not None and (result.status in PROOFS or result.stop in ("target", "gap"))

    @property
    def has_borrowed_its_answer(self) -> bool:
        return not self._borrowed.is_improved_by(self.trail.best.value)

    @property
    def point(self) -> Array:
        """Its best answer so far, as a point of the Model."""
        found = self.trail.best.answer
        assert found is not None
        return self.run.problem.encode(found.solution) if found.point is None else found.point

    @property
    def account(self) -> str:
        """What it did, once it has ended, or why it sat out."""
        name, result = self.run.solver.name, self.result
        if isinstance(error := self.future.exception(), InputError):
            return f"{name} sat out ({one_line(error).rstrip('.')})"
        if result is None:
            return f"{name} failed"
        reached = "a solution" if result.checked else "no point"
        if result.objective is not None and self.run.problem.optimises:
            reached = f"{result.objective:.10g}"
        said = f"{name} {_ENDINGS.get(result.stop, 'stopped')} with {reached}"
        if self.run.solver.proves:
            return said if result.bound is None else f"{said} and a bound of {result.bound:.10g}"
        return str(result.info.get("turns", said))

    def _execute(self) -> Result:
        run = replace(self.run, settings=replace(self.run.settings, borrow=_borrow))
        job = work_in_turns if not run.solver.proves and has_neighbourhoods(run.problem) else work
        with listening(lambda _: self._loan(), _PointWanted):
            return execute(run, trail=self.trail, cancel=self.cancel, keep_answer=True, job=job)

    def _loan(self) -> Array | None:
        """The leader's point, unless this half has found or borrowed one that is as good."""
        leader = self._leader()
        if leader is None or not self.trail.best.is_improved_by(leader.trail.best.value):
            return None
        return leader.point if self._borrowed.offer(leader, leader.trail.best.value) else None
