"""Count a puzzle's solutions as independent tasks, which may run anywhere and in any order."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from quboard.core.model import Array
from quboard.engines.counting import bitmask
from quboard.engines.counting.borders import border_cases
from quboard.engines.search import walk
from quboard.problems.magic import Magic
from quboard.problems.puzzle import Puzzle
from quboard.problems.queens import Queens

_MOST_TASKS = 4096


def task_count(puzzle: Puzzle) -> int:
    """Into how many tasks the count is split. A checkpoint relies on this and on ``run_task``."""
    if isinstance(puzzle, Queens) and not puzzle.plain:
        size = min(puzzle.n - len(puzzle.pins), 2 * int(puzzle.open_cells().sum()) // puzzle.n)
        return min(_MOST_TASKS, max(1, size - 8) ** 3)
    if isinstance(puzzle, Magic):
        return min(_MOST_TASKS, max(1, puzzle.n**2 - len(puzzle.pins) - 8) ** 2)
    return min(_MOST_TASKS, max(1, puzzle.n - 10) ** 3)


def prepare(puzzle: Puzzle) -> None:
    """Load or compile the kernels that the tasks of such a puzzle use."""
    if isinstance(puzzle, Queens):
        run_task(Queens(4), 0)
    if not (isinstance(puzzle, Queens) and puzzle.plain):
        walk(Queens(1) if isinstance(puzzle, Queens) else Magic(1)).advance(1)


def run_task(puzzle: Puzzle, index: int) -> int:
    """The number of solutions that belong to one task."""
    tasks = task_count(puzzle)
    if isinstance(puzzle, Queens) and puzzle.plain and puzzle.n > 3:
        cases = border_cases(puzzle.n)[index::tasks]
        pinned = (bitmask.border_masks(puzzle.n, case) for case in cases)
        return sum(
            int(case[4]) * bitmask.count(masks) for case, masks in zip(cases, pinned, strict=True)
        )
    return sum(_count(part) for part in _parts(puzzle, index, tasks))


def _count(puzzle: Puzzle) -> int:
    # On an open board raw speed wins; on a crowded one, choosing where to branch does.
    if isinstance(puzzle, Queens) and puzzle.n - len(puzzle.pins) <= 20:
        return bitmask.count(puzzle.open_cells() @ (1 << np.arange(puzzle.n)))
    return sum(len(batch) for batch in _batches(puzzle))


def _parts(puzzle: Puzzle, index: int, tasks: int) -> Iterator[Puzzle]:
    """Every ``tasks``-th of the ways to make the first few choices, as puzzles with more pins."""
    choices = _choices(puzzle)
    ways = np.cumprod([float(len(options)) for options in choices])
    depth = int(np.searchsorted(ways, tasks)) + 1 if tasks > 1 and ways.all() else 0
    for pins in itertools.islice(itertools.product(*choices[:depth]), index, None, tasks):
        given = [*puzzle.pins.tolist(), *pins]
        part = (
            Queens(puzzle.n, given, puzzle.blocked)
            if isinstance(puzzle, Queens)
            else Magic(puzzle.n, given)
        )
        if not part.contradiction():
            yield part


def _choices(puzzle: Puzzle) -> list[list[tuple[int, ...]]]:
    """For each row or cell still to fill, the pins of which a solution has exactly one."""
    if isinstance(puzzle, Queens):
        rows = enumerate(puzzle.open_cells(), 1)
        return sorted(
            ([(r, c + 1) for c in np.flatnonzero(row).tolist()] for r, row in rows), key=len
        )
    assert isinstance(puzzle, Magic)
    clues = puzzle.clues()
    spare = np.setdiff1d(np.arange(1, len(clues) + 1), clues)
    cells = np.argwhere(clues.reshape(puzzle.n, -1) == 0) + 1
    return [[(r, c, value) for value in spare] for r, c in cells]


def _batches(puzzle: Puzzle) -> Iterator[Array]:
    tour = walk(puzzle)
    while not tour.done:
        yield tour.advance(100_000, most=4096)


def solutions(puzzle: Puzzle, classes: bool) -> Iterator[Array]:
    """Every solution, or the least of each class, in stacks of bounded size."""
    if puzzle.contradiction():
        return
    for batch in _batches(puzzle):
        if classes and len(batch):
            batch = batch[(puzzle.canonical(batch) == batch).reshape(len(batch), -1).all(axis=1)]
        yield batch


def class_count(puzzle: Puzzle, total: int) -> int:
    """The solutions of a plain puzzle up to rotation and reflection, by Burnside's lemma."""
    if puzzle.n == 1:
        return total
    # No reflection leaves a solution as it is, nor does any turn a square of distinct values.
    if isinstance(puzzle, Magic):
        return total // 8
    half, quarter = (bitmask.count_symmetric(puzzle.n, turns) for turns in (2, 4))
    return (total + half + 2 * quarter) // 8
