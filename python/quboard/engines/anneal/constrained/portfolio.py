"""The searches that share a thread: annealing that tunes itself, and constraint weighting."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator

import numpy as np

from quboard.engines.anneal.assignment.anytime import SLICE, Array, Search
from quboard.engines.anneal.constrained import annealing, moves, weighting
from quboard.engines.anneal.constrained.annealing import Schedule
from quboard.engines.anneal.constrained.landscape import Landscape
from quboard.engines.anneal.constrained.walker import Walker

_CALL_WORK = 50_000
"""What the Python around a kernel's call costs."""

Offer = Callable[[Array, str], None]
"""Takes a feasible point and the name of the method that found it."""


class Reporter:
    """Passes on a walker's best point whenever that has improved."""

    def __init__(self, offer: Offer, method: str) -> None:
        self.offer, self.method, self.reported = offer, method, math.inf

    def look_at(self, walker: Walker) -> float:
        """Report if need be, and return the work of the last call to a kernel."""
        status = walker.status[0]
        if status["best_energy"] < self.reported:
            self.reported = status["best_energy"]
            self.offer(walker.best, self.method)
        return float(status["work"] + _CALL_WORK)


def anneal(ground: Landscape, offer: Offer, random: np.random.Generator) -> Search:
    """Anneal in ever longer runs. Each round tries variations of the last round's best schedule."""
    layout = ground.layout
    moves_made = "swaps" if len(layout.table) else "ejection chains"
    reporter = Reporter(offer, f"annealing with {moves_made}")
    walker = ground.origin.copy()

    def run(schedule: Schedule) -> Generator[float, None, tuple[tuple[float, int], float]]:
        ground.restart(walker, seed=int(random.integers(2**63)))
        finished, total = False, 0.0
        while not finished:
            finished = annealing.anneal(layout, walker, schedule, SLICE)
            work = reporter.look_at(walker)
            total += work - _CALL_WORK
            yield work
        status = walker.status[0]
        return (status["best_energy"], status["fewest_broken"]), total / max(1, status["sweep"])

    leader = ground.schedule._replace(first_cycle=2**40, sweeps=16)
    _, sweep_work = yield from run(leader)
    budget = max(1e5, 16 * sweep_work)
    while True:
        results = []
        for schedule in (leader, *(_vary(leader, ground, random) for _ in range(3))):
            effort = _effort(schedule) / _effort(leader)
            schedule = schedule._replace(sweeps=max(8, int(budget / sweep_work / effort)))
            outcome, measured = yield from run(schedule)
            results.append((outcome, random.random(), measured, schedule))
        _, _, sweep_work, leader = min(results)
        budget *= 1.25


def _effort(schedule: Schedule) -> float:
    """Roughly how the work of a sweep grows with the chains."""
    return 1 + schedule.repairs**0.7 * (1 + schedule.candidates / 4)


def _vary(schedule: Schedule, ground: Landscape, random: np.random.Generator) -> Schedule:
    def scaled(value: float, spread: float, least: float, most: float) -> float:
        return float(min(max(value * math.exp(spread * random.normal()), least), most))

    default = ground.schedule
    hot = scaled(schedule.hot, 0.7, default.cold / 1e4, default.hot * 1e4)
    cooling = scaled(schedule.hot / schedule.cold, 0.5, 1.5, 1e4)
    schedule = schedule._replace(hot=hot, cold=hot / cooling)
    if len(ground.layout.loose):
        schedule = schedule._replace(
            repairs=round(scaled(schedule.repairs + 1, 0.5, 1, 16)) - 1,
            candidates=round(scaled(schedule.candidates, 0.6, 1, 64)),
        )
    if schedule.rise > 1:
        rise = 1 + scaled(schedule.rise - 1, 0.5, 0.005, 1)
        share = scaled(-math.log(schedule.ease) / math.log(schedule.rise), 0.6, 0.005, 2)
        schedule = schedule._replace(rise=rise, ease=rise**-share)
    return schedule


def weigh(
    ground: Landscape,
    offer: Offer,
    random: np.random.Generator,
    best_point: Callable[[], Array | None],
) -> Search:
    """Constraint weighting in ever longer runs, each with its own rules.

    Every other run starts from the best point that any search has found.
    """
    program, layout = ground.program, ground.layout
    reporter = Reporter(offer, "tabu search with constraint weighting")
    walker = ground.origin.copy()
    is_costly = (program.linear != 0) | (np.diff(layout.coupler_start) > 0)
    costly = random.permutation(np.flatnonzero(is_costly))
    budget, from_best = 1e5 + 2000.0 * (program.size + len(walker.rows)), True
    while True:
        ground.restart(walker, seed=int(random.integers(2**63)))
        walker.rows["square"], walker.rows["slope"] = 0.0, 1 / walker.rows["unit"]
        start = best_point()
        if from_best and start is not None:
            moves.go_to(layout, walker, start)
        rules = weighting.Rules(
            rows=int(random.choice([1, 1, 3])),
            candidates=int(random.choice([8, 16, 32, 64])),
            tenure=int(random.choice([1, 3, 10])),
            least_gain=1e-9 * ground.schedule.cold,
            cutoff=math.inf,
        )
        rests_until = np.zeros(program.size, np.int64)
        exchange_rate, left = 0.0, budget
        while left > 0:
            exchange_rate = weighting.walk(
                layout, walker, rules, rests_until, costly, exchange_rate, int(min(left, SLICE))
            )
            work = reporter.look_at(walker)
            left -= work
            yield work
        budget, from_best = 1.2 * budget, not from_best


def interleave(searches: list[Search]) -> Search:
    """Give each search an equal share of the work, beginning with the first."""
    spent = [0.0] * len(searches)
    while True:
        turn = spent.index(min(spent))
        work = next(searches[turn])
        spent[turn] += work
        yield work
