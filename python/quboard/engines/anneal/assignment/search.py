"""Choose the search for a quadratic assignment problem, and run it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal import anytime
from quboard.engines.anneal.anytime import Best, Incumbent, Offer, Search
from quboard.engines.anneal.assignment import tours
from quboard.engines.anneal.assignment.matrices import AssignmentCosts, lay_out
from quboard.engines.anneal.assignment.population import MemeticSearch

_LARGEST_ENUMERATED = 5


def minimise(
    flow: Array,
    distance: Array,
    *,
    linear: Array | None = None,
    seed: int,
    threads: int,
    deadline: float,
    patient: bool,
    target: float | None,
    on_improvement: Callable[[Array, float], None],
) -> Best:
    """Look for the permutation p, counted from 0, of least cost.

    The cost is the sum of ``flow[i, j] * distance[p[i], p[j]]`` and of ``linear[i, p[i]]``.

    Args:
        flow: A square matrix between facilities.
        distance: One of the same size between locations.
        linear: The cost of each facility at each location, if there is one.
        seed: Of the random numbers.
        threads: How many searches run side by side.
        deadline: When to stop, as a value of ``time.monotonic``.
        patient: Whether to go on when the search has long stopped improving.
        target: Stop at this cost or a lower one.
        on_improvement: Called on the caller's thread with each better permutation and its cost.
    """
    problem = AssignmentCosts.of(flow, distance, linear)
    incumbent = Incumbent(max(problem.lower_bound(), -math.inf if target is None else target))
    return anytime.run(
        searches(problem, incumbent.offer, anytime.generators(seed, threads)),
        incumbent,
        deadline=deadline,
        patience=lambda: math.inf if patient else patience(problem),
        on_improvement=on_improvement,
    )


def patience(problem: AssignmentCosts) -> float:
    """The work without improvement after which an impatient search gives up."""
    return min(3e9, 1000.0 * problem.size**4)


def searches(
    problem: AssignmentCosts, offer: Offer, generators: list[np.random.Generator]
) -> list[Search]:
    """A search for each generator, or just one if that settles the problem."""
    if problem.size <= _LARGEST_ENUMERATED:
        return [_enumerate(problem, offer)]
    tour = tours.as_tour(problem)
    if tour is not None:
        return [tours.search(problem, tour, offer, random) for random in generators]
    matrices = lay_out(problem)
    return [MemeticSearch(problem, matrices, offer, random).run() for random in generators]


def _enumerate(problem: AssignmentCosts, offer: Offer) -> Search:
    for order in itertools.permutations(range(problem.size)):
        places = np.array(order, np.int64)
        offer(places, problem.value(places), "enumeration")
    yield 0.0
