"""Count or list a puzzle's solutions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.printable import Printable
from quboard.core.solver import Settings
from quboard.errors import InputError, NoVerdict, SolverError
from quboard.formats.checkpoint import load_checkpoint, save_checkpoint
from quboard.formats.files import PathLike, require_writable
from quboard.problems.puzzle import Puzzle
from quboard.runtime import process
from quboard.runtime.events import Note, Progress, Started, emit
from quboard.runtime.tasks import cluster, run_tasks

_SAVE_SECONDS = 1.0


@dataclass(frozen=True)
class Count(Printable):
    """How many solutions a puzzle has.

    Attributes:
        problem: The puzzle.
        total: None unless every task is done.
        fundamental: The number up to rotation and reflection. None also where there are givens.
        tasks_done: How many parts of the count are finished.
        tasks: How many there are.
        seconds: The time that this call spent on them.
    """

    problem: Puzzle
    total: int | None
    fundamental: int | None
    tasks_done: int
    tasks: int
    seconds: float


def _countable(problem: Any) -> Puzzle:
    if not isinstance(problem, Puzzle):
        raise InputError("Only the puzzles can be counted. Give queens or magic.")
    what = f"The size of {problem.kind} to count"
    limits.within(what, problem.n, problem.count_limit, "Use solve for one answer.")
    return problem


def count(
    problem: Any,
    *,
    time_limit: float | None = None,
    checkpoint: PathLike | None = None,
    scheduler: Any = None,
    threads: int | None = None,
) -> Count:
    """Count every solution of a puzzle.

    Args:
        problem: A ``Queens`` or a ``Magic``.
        time_limit: Seconds. By default there is no limit.
        checkpoint: A file that keeps the finished tasks. A later call goes on from there.
        scheduler: A Dask address or Client, in place of this machine's cores.
        threads: How many cores to use. By default, all.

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
    if checkpoint:
        require_writable(checkpoint, puzzle.source)
    tasks = counting.task_count(puzzle)
    done = load_checkpoint(checkpoint, puzzle, tasks) if checkpoint else {}
    if checkpoint:
        save_checkpoint(checkpoint, puzzle, tasks, done)
    saved, warned = Clock(_SAVE_SECONDS), False

    def save() -> None:
        nonlocal saved, warned
        try:
            if checkpoint:
                save_checkpoint(checkpoint, puzzle, tasks, done)
        except InputError as error:
            if not warned:
                emit(Note(f"{error} The count goes on, and its checkpoint falls behind."))
            warned = True
        saved = Clock(_SAVE_SECONDS)

    def on_result(index: int, found: int) -> None:
        done[index] = found
        emit(Progress("counting", len(done), tasks))
        if not saved.left:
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
    """Every solution of a puzzle, in constant memory.

    Args:
        problem: A ``Queens`` or a ``Magic``.
        classes: Give only one of the solutions that are rotations or reflections of each other.

    >>> import quboard
    >>> sorted(columns.tolist() for columns in solutions(quboard.Queens(4)))
    [[2, 4, 1, 3], [3, 1, 4, 2]]
    """
    for batch in solution_batches(problem, classes):
        yield from batch
