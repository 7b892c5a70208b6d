"""Run a search on a family of instances, and score it against their best known values.

The primal integral is the gap's mean over the time limit. A run ends once it has the best known
value, which changes no score. An instance counts with the median over its seeds.
"""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import quboard
import rows
from measure import percent, side_by_side
from quboard.report.words import duration

FIGURES = "Valid", "At the best known", "Median time to it", "Mean gap", "Primal integral"


@dataclass(frozen=True)
class Entrant:
    """``history`` takes an instance, seconds and a seed, and gives (seconds, value) pairs."""

    name: str
    cores: int
    history: Callable
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class Score:
    """How an entrant did on one instance. The time is infinite if it missed the best known."""

    valid: bool
    gap: float
    primal_integral: float
    seconds_to_best: float


def ours(solver, cores, seeds):
    def history(instance, seconds, seed):
        problem, options = instance.problem, {"time_limit": seconds, "seed": seed, "threads": cores}
        if problem.optimises:
            options["target"] = instance.best + problem.sign * instance.tolerance
        result = quboard.solve(problem, solver, **options)
        return result.history or [(result.seconds, instance.best)] * result.checked

    return Entrant(solver, cores, history, seeds)


def _run(entrant, instance, seed, limit):
    history = entrant.history(instance, limit, seed)
    area, since, gap, found = 0.0, 0.0, 1.0, None
    for at, found in history:
        area += gap * (min(at, limit) - since)
        since, gap = min(at, limit), instance.gap(found)
    return {
        "instance": instance.name,
        "seed": seed,
        "best_known": instance.best,
        "found": found,
        "gap": gap,
        "primal_integral": (area + gap * (limit - since)) / limit,
        "seconds_to_best": next((at for at, value in history if instance.gap(value) == 0), None),
    }


def _score(runs):
    times = (run["seconds_to_best"] for run in runs)
    return Score(
        valid=statistics.median_low(run["found"] is not None for run in runs),
        gap=statistics.median(run["gap"] for run in runs),
        primal_integral=statistics.median(run["primal_integral"] for run in runs),
        seconds_to_best=statistics.median(math.inf if at is None else at for at in times),
    )


def measured(family, instances, entrant, limit=10):
    """A Score for each instance. The runs go into the file of rows."""
    jobs = [(each, seed) for each in instances for seed in entrant.seeds]
    run_all = side_by_side if entrant.cores == 1 else map
    runs = list(run_all(lambda job: _run(entrant, *job, limit), jobs))
    series = {"family": family, "solver": entrant.name, "cores": entrant.cores, "limit": limit}
    rows.keep([series | run for run in runs])
    return [_score([run for run in runs if run["instance"] == each.name]) for each in instances]


def figures(scores):
    """The cells under FIGURES."""
    seconds = statistics.median(score.seconds_to_best for score in scores)
    return (
        f"{sum(score.valid for score in scores)} of {len(scores)}",
        sum(score.gap == 0 for score in scores),
        duration(seconds) if math.isfinite(seconds) else "",
        percent(statistics.mean(score.gap for score in scores)),
        percent(statistics.mean(score.primal_integral for score in scores)),
    )
