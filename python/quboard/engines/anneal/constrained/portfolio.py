"""The searches that share a thread: annealing that tunes itself, and constraint weighting."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.anytime import SLICE, GainScheduler, Search
from quboard.engines.anneal.constrained import (
    annealing,
    diving,
    moves,
    packing,
    relaxation,
    weighting,
)
from quboard.engines.anneal.constrained.annealing import Schedule
from quboard.engines.anneal.constrained.diver import diver_for
from quboard.engines.anneal.constrained.landscape import Landscape
from quboard.engines.anneal.constrained.reduction import presolve
from quboard.engines.anneal.constrained.rerouting import reroute
from quboard.engines.anneal.constrained.routes import routing_of
from quboard.engines.anneal.constrained.task import Task
from quboard.engines.anneal.constrained.tuning import Tuner, vary

_Starter = Callable[[np.random.Generator], Search]

_CALL_WORK = 50_000
"""What the Python around a kernel's call costs."""

_CACHE_BYTES = 2**20
"""Where a walker's rows take more, the work that it counts is slower."""

_GROWTH = 1.5
"""Each round of annealing is this much longer than the last."""

_CORE_GROWTH = 1.25
_SMALLEST_WITH_CORE = 50
_ON_A_CORE = " on the relaxation's core"

_FEWEST_FOLLOWERS = 0.002
"""A smaller share of the variables is not worth a landscape."""

_SPECIAL_SHARE, _GAINERS_SHARE = 10, 8
"""A general search has one share of the work. So many more go by the gains for their work."""


class _Method:
    """A walker, whose best points go to the task under the method's name."""

    def __init__(
        self, landscape: Landscape, task: Task, random: np.random.Generator, scope: str = ""
    ) -> None:
        self.landscape, self.task, self.random, self.scope = landscape, task, random, scope
        self.walker = landscape.origin.copy()
        self.status = self.walker.status[0]
        self.reported = math.inf
        self.slowness = max(1.0, math.sqrt(self.walker.rows.nbytes / _CACHE_BYTES))

    def restart(self) -> None:
        self.landscape.restart(self.walker, seed=int(self.random.integers(2**63)))

    def go_to(self, point: Array) -> None:
        holes = self.landscape.program.size - len(point)
        moves.go_to(self.landscape.layout, self.walker, np.pad(point, (0, holes)))
        self.walker.rewind()

    def report(self, method: str) -> None:
        if self.status["best_energy"] < self.reported:
            # A running sum that had drifted low would hide the improvements that follow.
            self.reported = self.status["best_energy"] = self.landscape.program.value(
                self.walker.best
            )
            self.task.offer(self.walker.best[: self.task.program.size], method + self.scope)


class TunedAnnealing(_Method):
    """Anneals in rounds, each of which tunes the schedule and then puts it to use."""

    def pilot_run(self) -> Generator[float, None, float]:
        """Cool once, quickly. Returns a budget for the first round."""
        self.restart()
        yield from self._anneal(self.landscape.schedule._replace(sweeps=16))
        return max(1e5, float(self.status["work"]))

    def round(self, tuner: Tuner, budget: float) -> Search:
        """Compare variants in runs of this much work, make a longer run, and reheat the best."""
        default, variants, outcomes = self.landscape.schedule, tuner.variants(), []
        for variant in variants:
            self.restart()
            outcomes.append((yield from self._anneal(vary(default, variant, budget))))
        tuner.learn(variants, outcomes)
        self.restart()
        yield from self._anneal(vary(default, tuner.centre, 4 * budget))
        for _ in range(2):
            yield from self._reheat(vary(default, tuner.centre, budget))

    def _reheat(self, schedule: Schedule) -> Search:
        """Cool the best point from part of the way down, at the prices that the last run left."""
        best = self.task.best_point()
        if best is not None:
            self.go_to(best)
        self.walker.rewind()
        warm = schedule.cold * (schedule.hot / schedule.cold) ** self.random.uniform(0.2, 0.9)
        yield from self._anneal(schedule._replace(hot=warm))

    def _anneal(self, schedule: Schedule) -> Generator[float, None, tuple[float, int]]:
        """Returns the best value, and the fewest constraints that were broken at once."""
        layout, status = self.landscape.layout, self.status
        finished = False
        while not finished:
            before = status["work"]
            finished = annealing.anneal(layout, self.walker, schedule, SLICE)
            self.report("annealing with " + ("swaps" if len(layout.table) else "ejection chains"))
            yield self.slowness * float(status["work"] - before + _CALL_WORK)
        return float(status["best_energy"]), int(status["fewest_broken"])


class ConstraintWeighting(_Method):
    """Runs the tabu search with constraint weighting."""

    def walk(self, start: Array | None, budget: float) -> Search:
        """Walk from a point, or else the task's start, with fresh weights and random rules."""
        layout, rows, status = self.landscape.layout, self.walker.rows, self.status
        self.restart()
        rows["square"], rows["slope"] = 0.0, 1 / rows["unit"]
        self.go_to(self.task.start if start is None else start)
        costly = self.random.permutation(np.flatnonzero(self.landscape.program.is_costly))
        rules = weighting.Rules(
            rows=int(self.random.choice([1, 1, 3])),
            candidates=int(self.random.choice([8, 16, 32, 64])),
            tenure=int(self.random.choice([1, 3, 10])),
            least_gain=1e-9 * self.landscape.schedule.cold,
        )
        exchange_rate = 0.0
        while budget > 0:
            before, work = status["work"], int(min(budget, SLICE))
            exchange_rate = weighting.walk(layout, self.walker, rules, costly, exchange_rate, work)
            self.report("tabu search with constraint weighting")
            done = float(status["work"] - before + _CALL_WORK)
            budget -= done
            yield self.slowness * done


def for_threads(task: Task, whole: Task, generators: list[np.random.Generator]) -> list[Search]:
    """A search for each thread's generator. ``whole`` is the task unreduced."""
    special = _special(task, whole)
    return [_in_turns(task, special, random) for random in generators]


def _in_turns(task: Task, special: _Starter | None, random: np.random.Generator) -> Search:
    """One thread's search, in which the methods take turns."""
    first, general = [] if special is None else [special(random)], _general(task, random)
    searches, shares = first + general, [_SPECIAL_SHARE] * len(first) + [1] * len(general)
    scheduler = GainScheduler(shares, _GAINERS_SHARE, least_work=SLICE)
    while True:
        turn, gain = scheduler.choose(), task.own_gain
        work = next(searches[turn], None)
        if work is None:
            scheduler.charge(turn, math.inf)
        else:
            scheduler.reward(turn, work, task.own_gain - gain)
            yield work


def _special(task: Task, whole: Task) -> _Starter | None:
    """The search for a structure that the program has."""
    if (conflicts := packing.conflicts_of(task.program)) is not None:
        return partial(packing.anneal_packing, conflicts, task)
    # Substitution takes arcs away where a customer has only two.
    if (routing := routing_of(whole.program)) is not None:
        return partial(reroute, routing, whole)
    return None


def _general(task: Task, random: np.random.Generator) -> list[Search]:
    program = task.program
    searches = [_anneal_whole(task.with_swaps, task, random)]
    if len(program.row_lower):
        searches += [
            each(task, random) for each in (_weight_constraints, _dive, _anneal_with_followers)
        ]
        if (
            program.products is None
            and program.is_costly.any()
            and program.size > _SMALLEST_WITH_CORE
        ):
            searches.append(_search_cores(task, random))
    return searches


def _anneal_with_followers(task: Task, random: np.random.Generator) -> Search:
    program = task.program
    yield 200.0 * program.nonzeros
    if len(task.followers.variables) >= _FEWEST_FOLLOWERS * program.size:
        yield from _anneal_whole(task.with_followers, task, random, " and followers")


def _anneal_whole(
    landscape: Landscape, task: Task, random: np.random.Generator, scope: str = ""
) -> Search:
    annealer, tuner = TunedAnnealing(landscape, task, random, scope), Tuner(random)
    budget = yield from annealer.pilot_run()
    while True:
        yield from annealer.round(tuner, budget)
        budget *= _GROWTH


def _weight_constraints(task: Task, random: np.random.Generator) -> Search:
    # Annealing goes first for about as long as a second landscape takes to build.
    yield 100.0 * task.program.nonzeros
    tabu = ConstraintWeighting(task.without_swaps, task, random)
    budget = 1e5 + 2000.0 * sum(task.program.matrix.shape)
    while True:
        yield from tabu.walk(task.best_point(), budget)
        yield from tabu.walk(task.start, budget)
        budget *= _GROWTH


def _dive(task: Task, random: np.random.Generator) -> Search:
    """Dive for a feasible point, and then for ever better ones."""
    # An easy program is done by the end of these waits, and then the kernel need not be compiled.
    yield SLICE + 200.0 * task.program.nonzeros
    if task.best_point() is not None:
        yield 3 * SLICE + 600.0 * task.program.nonzeros
    diver, outcome, beaten = diver_for(task.program, random), diving.PAUSED, np.zeros(0)
    while diver is not None and outcome != diving.EXHAUSTED:
        if (best := task.best_point()) is not None and not np.array_equal(best, beaten):
            if not diver.has_objective:
                return
            diver.beat(beaten := best)
        before = diver.status["work"][0]
        outcome = diving.dive(diver, SLICE)
        if outcome == diving.FOUND:
            point = diver.point()[: task.program.size]
            task.offer(point, "diving with learnt clauses")
            diver.beat(point)
        elif outcome == diving.FULL:
            diver.forget()
        yield float(diver.status["work"][0] - before + 4 * _CALL_WORK)


def _search_cores(task: Task, random: np.random.Generator) -> Search:
    """Search only the variables that the relaxation leaves in doubt, a new choice each round."""
    relaxed = yield from relaxation.relax(task.program)
    tuner, breadth, budget, stalls = Tuner(random), 0.5, 0.0, 0
    while True:
        gain = task.own_gain
        reduction = presolve(relaxed.core(task.best_point(), breadth, random))
        yield 2e6 + 100.0 * task.program.matrix.nnz
        if reduction is not None and not reduction.model.size:
            task.offer(reduction.back(np.zeros(0)), "rounding the relaxation")
        elif reduction is not None:
            core = replace(task, start=np.rint(relaxed.point)).through(reduction)
            annealer = TunedAnnealing(core.without_swaps, core, random, scope=_ON_A_CORE)
            budget = budget * _CORE_GROWTH if budget else (yield from annealer.pilot_run())
            yield from annealer.round(tuner, budget)
            tabu = ConstraintWeighting(core.without_swaps, core, random, scope=_ON_A_CORE)
            yield from tabu.walk(core.start, 2 * budget)
            yield from tabu.walk(core.best_point(), 2 * budget)
        if task.best_point() is None:
            breadth = min(2 * breadth, task.program.size)
        elif task.own_gain == gain:
            stalls += 1
            breadth = 2 ** random.uniform(-3, min(2 + stalls / 4, 6))
