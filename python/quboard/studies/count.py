"""Count or list a puzzle's solutions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from quboard import limits
from quboard.engines.base import Clock, Settings
from quboard.errors import InputError, NoVerdict, SolverError
from quboard.formats.checkpoint import load_checkpoint, save_checkpoint
from quboard.formats.files import PathLike
from quboard.model import Array
from quboard.problems.base import Puzzle
from quboard.problems.magic import Magic
from quboard.problems.queens import Queens
from quboard.result import Shown
from quboard.runtime import process
from quboard.runtime.events import Progress, Started, emit
from quboard.runtime.tasks import cluster, run_tasks

_SAVE_SECONDS = 1.0


@dataclass(frozen=True)
class Count(Shown):
    """``total`` is None unless every task is done, and ``fundamental`` also if there are givens."""

    problem: Puzzle
    total: int | None
    fundamental: int | None
    tasks_done: int
    tasks: int
    seconds: float

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, **vars(self), "problem": self.problem.describe()}


def _countable(problem: Any) -> Puzzle:
    if not isinstance(problem, Queens | Magic):
        raise InputError("Only the puzzles can be counted. Give queens or magic.")
    most = limits.COUNT_QUEENS if isinstance(problem, Queens) else limits.COUNT_MAGIC
    limits.within(
        f"The size of {problem.kind} to count", problem.n, most, "Use solve for one answer."
    )
    return problem


def count(
    problem: Any,
    *,
    time_limit: float | None = None,
    checkpoint: PathLike | None = None,
    scheduler: Any = None,
    threads: int | None = None,
) -> Count:
    """Count every solution, on all cores or on the Dask ``scheduler`` (an address or a Client).

    With ``checkpoint``, finished tasks are kept in that file, and a later call goes on from there.

    >>> import quboard
    >>> found = count(quboard.Queens(8))
    >>> found.total, found.fundamental
    (92, 12)
    """
    from quboard.engines import counting

    puzzle = _countable(problem)
    settings = Settings(
        limits.SECONDS if time_limit is None else time_limit, threads=threads
    ).checked()
    tasks = counting.task_count(puzzle)
    done = load_checkpoint(checkpoint, puzzle, tasks) if checkpoint else {}
    saved = Clock(_SAVE_SECONDS)

    def save() -> None:
        nonlocal saved
        if checkpoint:
            save_checkpoint(checkpoint, puzzle, tasks, done)
        saved = Clock(_SAVE_SECONDS)

    def on_result(index: int, found: int) -> None:
        done[index] = found
        emit(Progress("counting", len(done), tasks))
        if not saved.left:
            save()

    save()
    waiting = [index for index in range(tasks) if index not in done]
    try:
        with cluster(scheduler) as client:
            task = partial(counting.run_task, puzzle)
            seconds = run_tasks(
                task, waiting, on_result, settings, client, partial(counting.prepare, puzzle)
            )
    finally:
        save()
    result = Count(puzzle, None, None, len(done), tasks, seconds)
    if len(done) < tasks:
        return result
    total = sum(done.values())
    if not puzzle.plain:
        return replace(result, total=total)

    def classes() -> int:
        emit(Started())
        return counting.class_count(puzzle, total)

    return replace(result, total=total, fundamental=process.run(classes, limits.SECONDS).value)


def solution_batches(
    problem: Any, classes: bool = False, time_limit: float | None = None
) -> Iterator[Array]:
    from quboard.engines import counting

    puzzle = _countable(problem)
    if classes and not puzzle.plain:
        raise InputError(
            "Pins, blocks and clues break the symmetry. List all the solutions instead."
        )
    clock = Clock(
        limits.positive("The time limit", limits.SECONDS if time_limit is None else time_limit)
    )
    for batch in counting.solutions(puzzle, classes):
        if not puzzle.all_valid(batch):
            raise SolverError("The search gave a wrong answer. Please report this.")
        yield batch
        if not clock.left:
            raise NoVerdict("The time limit came first, so the list is not complete.")


def solutions(problem: Any, *, classes: bool = False) -> Iterator[Array]:
    """Every solution in constant memory, or with ``classes`` one for each class of images.

    >>> import quboard
    >>> sorted(columns.tolist() for columns in solutions(quboard.Queens(4)))
    [[2, 4, 1, 3], [3, 1, 4, 2]]
    """
    for batch in solution_batches(problem, classes):
        yield from batch
