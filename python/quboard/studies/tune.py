"""Search for the penalty weights, and chain strength, that need the fewest reads for a success."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.exact import rational
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.errors import InputError, NoVerdict
from quboard.problems.registry import as_problem
from quboard.runs.formulation import qubo_of
from quboard.runs.paid import again_if_paid
from quboard.runs.reads import draw_reads, for_sampling, no_reads_yet
from quboard.runs.run import Run, find_kind
from quboard.runtime.events import Progress, emit
from quboard.runtime.tasks import cluster, run_launchers
from quboard.studies.formulate import chosen_qubo
from quboard.studies.reference import exact_attempt
from quboard.studies.tally import tally
from quboard.studies.tuning import Score, Tuning

_USUAL_READS, _USUAL_TRIALS = 300, 40
_ROUND = 4
"""Trials that run side by side. It is fixed, so that the search does not depend on the cores."""
_CONFIRMATIONS = 5
_MOST_GROUPS = 8
"""With more weights than this, one factor scales them all."""
_CHAINS, _SCALE = "chain strength", "scale of the weights"

Ranges = dict[str, tuple[float, float]]
Measure = Callable[[Sequence[Score], float], list[Score]]


@again_if_paid
def tune(
    problem: Any,
    solver: Any = "ocean-sa",
    *,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    tight: bool = False,
    encoding: str | Mapping[str, str] | None = None,
    step: float | Mapping[str, float] | None = None,
    trials: int | None = None,
    time_limit: float = 60,
    seed: int = 0,
    scheduler: Any = None,
    **options: Any,
) -> Tuning:
    """Search for good penalty weights with Optuna.

    Args:
        problem: Anything that ``solve`` takes.
        solver: A sampler's name, ``package.module:Class`` or a dimod sampler.
        formulation: As for ``formulate``, and so are ``encoding`` and ``step``.
        weights: Where the search starts. By default, at the formulation's own.
        tight: Start just above the smallest safe weight, and never go below it.
        trials: How many choices to try; 40 by default. A paid solver needs it.
        time_limit: Seconds for the whole search.
        seed: The same seed repeats the search, unless the time limit cuts it short.
        scheduler: A Dask address or Client, in place of this machine's cores.
        **options: ``reads`` of a trial, ``target``, ``paid_jobs`` and the solver's own.
    """
    problem = as_problem(problem)
    chosen = find_kind(solver, "sampler", "ocean-sa")
    run = Run.of(problem, chosen, time_limit=time_limit, seed=seed, options=options)
    trials = _checked_trials(run, trials, scheduler)
    clock, recipe = Clock(time_limit), Recipe.of(formulation, weights, None, encoding, step)
    qubo = chosen_qubo(problem, recipe, tight, time_limit / 2)
    run = replace(for_sampling(run, qubo, _USUAL_READS), recipe=recipe)
    target = _target(run)
    with cluster(scheduler) as client:
        measure = _measurer(run, target, client)
        (start,) = measure([Score(qubo.weights, run.given.get("chain_strength"))], clock.left / 2)
        if not start.reads:
            raise NoVerdict("Not one trial was finished in time. Raise --time-limit.")
        tried = _search(start, _ranges(run, qubo, start, tight), trials, seed, measure, clock)
        pair = [start.choice, min(tried, key=lambda score: score.loss).choice]
        emit(Progress("confirming on fresh seeds"))
        fresh = measure(pair * (1 if run.paid else _CONFIRMATIONS), clock.left)
    default, tuned = Score.pooled(fresh[0::2]), Score.pooled(fresh[1::2])
    if not (default.reads and tuned.reads):
        raise NoVerdict("The time limit came before the winner was confirmed. Raise --time-limit.")
    return Tuning(
        problem=problem,
        solver=chosen.name,
        formulation=qubo.formulation,
        seed=seed,
        trials=len(tried),
        target=None if target is None else float(target),
        default=default,
        tuned=tuned,
        safe=tight or qubo_of(problem, replace(recipe, weights=tuned.weights)).safe,
        simulated=chosen.simulated,
        qubo_flags=recipe.variable_flags(),
    )


def _checked_trials(run: Run, trials: int | None, scheduler: Any) -> int:
    if run.dry_run:
        raise InputError("tune has no dry run. Use sample --dry-run to see what one trial costs.")
    if run.paid and (trials is None or scheduler is not None):
        raise InputError(
            f"Every trial on {run.solver.name} is paid for. Give the budget with --trials "
            "(two more runs confirm the winner), and no --scheduler."
        )
    count = limits.whole_number("--trials", _USUAL_TRIALS if trials is None else trials, 1, 100_000)
    if run.paid and run.budget and run.budget.most is not None and run.budget.most < count + 2:
        # A search that is cut short would have been paid for, and have no winner.
        raise InputError(
            f"The trials and the two runs that confirm the winner need {count + 2:,} paid jobs. "
            "Raise --paid-jobs, or lower --trials."
        )
    return count


def _target(run: Run) -> Fraction | None:
    """The user's target, or else the exact solver's best value in a fifth of the time."""
    if run.settings.target is not None:
        return rational(run.settings.target)
    if not run.problem.optimises:
        return None
    exact = exact_attempt(run.problem, run.settings.time_limit / 5)
    return None if exact is None else exact.exact_objective


def _measurer(run: Run, target: Fraction | None, client: Any) -> Measure:
    """Samples choices side by side, each with a fresh seed and one core; paid ones one by one."""
    pool, limit = run.settings, run.settings.time_limit
    if run.paid:
        pool = replace(pool, threads=1)
    each = replace(run.settings, threads=1, time_limit=limit if run.paid else limit / 8)
    task = partial(_trial, replace(run, settings=each, qubo=None), target)
    rng = np.random.default_rng(run.settings.seed)

    def measure(choices: Sequence[Score], seconds: float) -> list[Score]:
        scores = list(choices)
        items = [(k, choice, int(rng.integers(limits.SEED))) for k, choice in enumerate(choices)]

        def keep(item: tuple[int, Score, int], score: Score) -> None:
            scores[item[0]] = score

        run_launchers(task, items, keep, replace(pool, time_limit=seconds), client)
        return scores

    return measure


def _trial(
    run: Run,
    target: Fraction | None,
    item: tuple[int, Score, int],
    cancel: threading.Event | None = None,
) -> Score:
    """Sample with one choice and one seed."""
    _, choice, seed = item
    qubo = qubo_of(run.problem, replace(run.recipe, weights=choice.weights))
    run = replace(run, qubo=qubo, settings=replace(run.settings, seed=seed))
    if choice.chain_strength:
        run = run.with_option("chain_strength", choice.chain_strength)
    reads = no_reads_yet(run)
    draw_reads(run, reads, cancel=cancel)
    if not reads.count:
        return choice
    found = tally(run.problem, qubo, reads.states)
    return Score(
        weights=choice.weights,
        # Each part of a decomposed model has a strength of its own.
        chain_strength=None if "parts" in reads.info else reads.info.get("chain_strength"),
        reads=reads.count,
        valid=found.valid,
        hits=found.valid if target is None else found.hits(run.problem, target),
        seconds=reads.seconds,
        violations=sum(found.broken.values()),
        moves=reads.info.get("moves"),
    )


def _ranges(run: Run, qubo: Qubo, start: Score, tight: bool) -> Ranges:
    """A model's default weight is a bound and may be far too high, so its range goes lower."""
    down = 1000 if run.problem.optimises else 4
    if tight:
        down = 1
    is_penalty = run.problem.weight_groups(qubo.formulation)
    ranges = {g: (w / down, w * 4) for g, w in start.weights.items() if is_penalty.get(g, True)}
    if len(ranges) > _MOST_GROUPS:
        ranges = {_SCALE: (1 / down, 4)}
    if start.chain_strength:
        ranges[_CHAINS] = start.chain_strength / 4, start.chain_strength * 4
    if not ranges:
        raise InputError(f"{run.problem} has no penalty weights, so there is nothing to tune.")
    return ranges


def _search(
    start: Score, ranges: Ranges, trials: int, seed: int, measure: Measure, overall: Clock
) -> list[Score]:
    """The choices that were measured. Some of the time is left for confirming the winner."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True))
    optuna.logging.set_verbosity(verbosity)
    space = {
        k: optuna.distributions.FloatDistribution(*pair, log=True) for k, pair in ranges.items()
    }
    clock, tried, asked = Clock(0.7 * overall.left), [start], 1
    while asked < trials and clock.left:
        emit(Progress("searching", asked, trials))
        batch = [study.ask(dict(space)) for _ in range(min(_ROUND, trials - asked))]
        asked += len(batch)
        choices = [_choice(start, ranges, trial.params) for trial in batch]
        for trial, score in zip(batch, measure(choices, clock.left), strict=True):
            study.tell(trial, score.loss)
            if score.reads:
                tried.append(score)
    return tried


def _choice(start: Score, ranges: Ranges, drawn: Mapping[str, float]) -> Score:
    # Three digits are enough, and make flags that a person can type.
    point = {name: max(ranges[name][0], float(f"{value:.3g}")) for name, value in drawn.items()}
    scale = point.get(_SCALE, 1.0)
    weights = {group: point.get(group, scale * weight) for group, weight in start.weights.items()}
    return Score(weights, point.get(_CHAINS))
