"""Search for the penalty weights, and chain strength, that give the best time to solution."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from quboard import limits
from quboard.engines.base import Clock, Settings
from quboard.engines.registry import Solver
from quboard.errors import InputError, NoVerdict, blaming
from quboard.problems.adopt import as_problem
from quboard.problems.base import Problem
from quboard.qubo.formulations import formulate
from quboard.result import Shown
from quboard.runtime.events import Progress, emit
from quboard.runtime.tasks import cluster, run_tasks
from quboard.strategies.sampling import draws, with_reads
from quboard.studies.audit import chosen_weights
from quboard.studies.options import configure, costs_money, find_kind
from quboard.studies.solve import solve
from quboard.studies.tally import tally, time_to_solution

_ROUND = 4
_CONFIRMATIONS = 5


@dataclass(frozen=True)
class Score:
    """How one choice did. A hit is a valid read, and for a model one at the target objective."""

    weights: dict[str, float]
    chain_strength: float | None = None
    reads: int = 0
    valid: int = 0
    hits: int = 0
    seconds: float = 0.0
    violations: int = 0
    """Broken groups of rows, summed over the reads."""

    @property
    def tts99(self) -> float | None:
        return time_to_solution(self.hits, self.reads, self.seconds)

    @property
    def loss(self) -> float:
        """The log of the time to solution; without a hit, a worse value that favours near hits."""
        if self.hits:
            return math.log(max(self.tts99 or 0, 1e-12))
        return 50 + (self.violations - self.valid) / max(self.reads, 1) if self.reads else 1e6

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "valid_share": self.valid / max(self.reads, 1), "tts99": self.tts99}


@dataclass(frozen=True)
class Tuning(Shown):
    """The winner and the starting weights, both measured again on fresh seeds."""

    problem: Problem
    solver: str
    formulation: str
    seed: int
    trials: int
    target: float | None
    default: Score
    tuned: Score
    safe: bool
    """Whether the winning weights are known to be safe. If not, ``audit`` can tell."""
    simulated: bool

    @property
    def improved(self) -> bool:
        same = (self.tuned.weights, self.tuned.chain_strength) == (
            self.default.weights,
            self.default.chain_strength,
        )
        return not same and self.tuned.hits > 0 and self.tuned.loss < self.default.loss

    @property
    def flags(self) -> list[str]:
        """The command-line flags for whichever of the two did better."""
        best = self.tuned if self.improved else self.default
        flags = ["--solver", self.solver, "--formulation", self.formulation]
        flags += [
            word for group, w in best.weights.items() for word in ("--weight", f"{group}={w:.15g}")
        ]
        return flags + (
            ["--chain-strength", f"{best.chain_strength:.15g}"] if best.chain_strength else []
        )

    def to_json(self) -> dict[str, Any]:
        scores = {"default": self.default.to_json(), "tuned": self.tuned.to_json()}
        verdict = {"improved": self.improved, "flags": self.flags}
        return {"schema": 1, **vars(self), "problem": self.problem.describe(), **scores, **verdict}


def _trial(
    problem: Problem,
    solver: Solver,
    formulation: str,
    target: float | None,
    settings: Settings,
    item: tuple[int, Score, int],
) -> Score:
    """One task: sample with one choice and one seed."""
    _, choice, seed = item
    qubo = formulate(problem, formulation, choice.weights)
    engine = importlib.import_module(solver.module)
    batches = list(
        draws(qubo, engine, replace(settings, seed=seed, chain_strength=choice.chain_strength))
    )
    states = np.concatenate([draw.states for draw in batches])
    found, seconds = tally(problem, qubo, states), sum(draw.seconds for draw in batches)
    strength = batches[0].info.get("chain_strength") if "chain_strength" in solver.options else None
    hits = found.hits(problem, target)
    return Score(
        choice.weights,
        strength,
        len(states),
        found.valid,
        hits,
        seconds,
        sum(found.broken.values()),
    )


def tune(
    problem: Any,
    solver: str = "ocean-sa",
    *,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    tight: bool = False,
    trials: int | None = None,
    time_limit: float = 60,
    seed: int = 0,
    scheduler: Any = None,
    **options: Any,
) -> Tuning:
    """Search from the given or default weights with Optuna, within ``trials`` and the time limit.

    With ``tight``, the search starts just above the smallest safe weight and never goes below it.
    ``scheduler`` is a Dask address or Client.
    """
    problem = as_problem(problem)
    chosen = find_kind(solver, "sampler", "ocean-sa")
    paid = costs_money(chosen, options)
    if paid and (trials is None or scheduler is not None):
        raise InputError(
            f"Every trial on {chosen.name} is paid for. Give the budget with --trials "
            "(two more runs confirm the winner), and no --scheduler."
        )
    if options.get("dry_run"):
        raise InputError("tune has no dry run. Use sample --dry-run to see what one trial costs.")
    trials = limits.whole_number("--trials", 40 if trials is None else trials, 1, 100_000)
    settings = configure(chosen, time_limit, seed, options)
    clock = Clock(time_limit)
    weights = chosen_weights(problem, formulation, weights, tight, time_limit / 2)
    floor = weights["all"] if tight and weights else None
    qubo = formulate(problem, formulation, weights)
    settings = with_reads(settings, chosen, qubo, usual=300)
    target = (
        solve(problem, "highs", time_limit=time_limit / 5).objective if problem.optimises else None
    )
    # Trials share the cores, one each; paid ones go one at a time.
    pool = replace(settings, threads=1) if paid else settings
    each = replace(settings, threads=1, time_limit=time_limit if paid else time_limit / 8)
    task = partial(_trial, problem, chosen, qubo.formulation, target, each)
    rng = np.random.default_rng(seed)

    with cluster(scheduler) as client:

        def measure(choices: Sequence[Score], seconds: float) -> list[Score]:
            scores = list(choices)
            items = [
                (k, choice, int(rng.integers(limits.SEED))) for k, choice in enumerate(choices)
            ]
            with blaming(chosen.name):
                run_tasks(
                    task,
                    items,
                    lambda item, score: scores.__setitem__(item[0], score),
                    replace(pool, time_limit=seconds),
                    client,
                    chosen.load,
                )
            return scores

        (start,) = measure([Score(qubo.weights, settings.chain_strength)], clock.left / 2)
        if not start.reads:
            raise NoVerdict("Not one trial was finished in time. Raise --time-limit.")
        ranges = _ranges(problem, start, floor, qubo.formulation)
        search = Clock(clock.left * 0.7)
        tried = _search(
            start, ranges, trials, seed, lambda batch: measure(batch, search.left), search
        )
        pair = [
            Score(s.weights, s.chain_strength) for s in (start, min(tried, key=lambda s: s.loss))
        ]
        emit(Progress("confirming on fresh seeds"))
        fresh = measure(pair * (1 if paid else _CONFIRMATIONS), clock.left)
    default, tuned = _pooled(fresh[0::2]), _pooled(fresh[1::2])
    if not (default.reads and tuned.reads):
        raise NoVerdict("The time limit came before the winner was confirmed. Raise --time-limit.")
    safe = bool(floor) or formulate(problem, qubo.formulation, tuned.weights).safe
    return Tuning(
        problem,
        chosen.name,
        qubo.formulation,
        seed,
        len(tried),
        target,
        default,
        tuned,
        safe,
        chosen.simulated,
    )


_CHAINS = "chain strength"


def _ranges(
    problem: Problem, start: Score, floor: float | None, formulation: str
) -> dict[str, tuple[float, float]]:
    """A model's default weight is a bound and may be far too high, so its range goes lower."""
    down = 1000 if problem.optimises and floor is None else 4
    ranges = {group: (floor or w / down, w * 4) for group, w in start.weights.items()}
    if formulation == "reward":
        # The reward sets the scale against which the penalties are safe.
        del ranges["queens"]
    if start.chain_strength:
        ranges[_CHAINS] = start.chain_strength / 4, start.chain_strength * 4
    return ranges


def _search(
    start: Score,
    ranges: dict[str, tuple[float, float]],
    trials: int,
    seed: int,
    measure: Any,
    clock: Clock,
) -> list[Score]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True))
    optuna.logging.set_verbosity(verbosity)
    space = {
        name: optuna.distributions.FloatDistribution(*pair, log=True)
        for name, pair in ranges.items()
    }
    tried, asked = [start], 1
    while asked < trials and clock.left:
        emit(Progress("searching", asked, trials))
        batch = [study.ask(dict(space)) for _ in range(min(_ROUND, trials - asked))]
        asked += len(batch)
        # Three digits are enough, and make flags that a person can type.
        points = [
            {k: max(ranges[k][0], float(f"{v:.3g}")) for k, v in t.params.items()} for t in batch
        ]
        choices = [
            Score({g: p.get(g, w) for g, w in start.weights.items()}, p.get(_CHAINS))
            for p in points
        ]
        for trial, score in zip(batch, measure(choices), strict=True):
            study.tell(trial, score.loss)
            tried += [score] if score.reads else []
    return tried


def _pooled(scores: Sequence[Score]) -> Score:
    totals: dict[str, Any] = {
        name: sum(getattr(s, name) for s in scores)
        for name in ("reads", "valid", "hits", "seconds", "violations")
    }
    return replace(scores[0], **totals)
