"""Draw independent reads from a sampler, and keep them."""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import platformdirs

from quboard.engines.base import Clock, Draw, Settings
from quboard.engines.registry import Solver
from quboard.errors import InputError, NoVerdict, QuboardError, blaming
from quboard.formats.files import PathLike, read_bytes, require_writable
from quboard.problems.adopt import as_problem
from quboard.qubo.formulations import formulate
from quboard.qubo.qubo import Qubo
from quboard.runtime import process
from quboard.runtime.events import Note, Started, emit
from quboard.strategies.sampling import draws, with_reads
from quboard.studies.analysis import SampleResult, Study, analyse, reference_for
from quboard.studies.audit import chosen_weights
from quboard.studies.options import configure, costs_money, find_kind, given_options
from quboard.studies.runs import Reference, Run, read_runs, software_versions, write_runs


def sample(
    problem: Any, solver: str = "auto", *, formulation: str | None = None, **options: Any
) -> SampleResult:
    """Sample one formulation. The options are those of ``sample_each``.

    >>> import quboard
    >>> result = sample(quboard.Queens(8), reads=3000)
    >>> result.distinct, result.classes
    (92, 12)
    """
    return sample_each(problem, [formulation], solver, **options).runs[0]


def sample_each(
    problem: Any,
    formulations: Sequence[str | None],
    solver: str = "auto",
    *,
    weights: Mapping[str, float] | None = None,
    tight: bool = False,
    soft_pin: float | None = None,
    repair: bool = False,
    save: PathLike | None = None,
    time_limit: float = 60,
    seed: int = 0,
    **options: Any,
) -> Study:
    """Sample several formulations side by side, each with the time limit.

    ``tight`` takes weights just above the smallest that are safe. ``save`` stores the raw reads;
    those that cost money are always stored. ``options`` are the solver's own, such as ``reads``.
    """
    problem = as_problem(problem)
    chosen = find_kind(solver, "sampler", "anneal")
    settings = configure(chosen, time_limit, seed, options)
    paid = costs_money(chosen, options) and not settings.dry_run
    save = _destination(save, paid, settings.dry_run)
    clock = Clock(time_limit)
    # Every formulation is built before any is sampled, so that a typo costs nothing.
    names = list(dict.fromkeys(formulations)) or [None]
    qubos = [
        formulate(
            problem,
            name,
            chosen_weights(problem, name, _own(weights, name, names), tight, time_limit / 2),
            soft_pin,
        )
        for name in names
    ]
    plans = [with_reads(settings, chosen, qubo) for qubo in qubos]
    if repair:
        for qubo in qubos:
            qubo.require_couplers()
    given = given_options(options)
    reference = Reference() if settings.dry_run else reference_for(problem, time_limit)
    seconds = max(clock.left, time_limit / 2)
    runs: list[Run] = []

    def store() -> None:
        if save and any(run.reads for run in runs):
            write_runs(save, problem, runs, reference)

    def keep(draw: Draw) -> None:
        runs[-1].draws.append(draw)
        if paid:
            store()
            if sum(len(run.draws) for run in runs) == 1:
                emit(Note(f"The reads are kept in {save}"))

    failure = None
    try:
        with blaming(chosen.name), contextlib.ExitStack() as leaving:
            # Also on Ctrl-C.
            leaving.callback(store)
            for qubo, plan in zip(qubos, plans, strict=True):
                flags = {**given, "reads": plan.reads} if "reads" in chosen.options else given
                runs.append(Run(qubo, chosen.name, seed, time_limit, flags, software_versions()))
                job = partial(_work, qubo, chosen, replace(plan, time_limit=seconds))
                process.run(job, seconds, chosen.runtime, keep)
                if not runs[-1].reads and not settings.dry_run:
                    raise NoVerdict("No read was finished in time. Raise --time-limit.")
    except QuboardError as error:
        if not any(run.reads for run in runs):
            raise
        failure = error
    runs = [run for run in runs if run.draws and (run.reads or settings.dry_run)]
    results = [analyse(problem, run, reference, repair) for run in runs]
    return Study([replace(result, failure=failure) for result in results])


def _own(
    weights: Mapping[str, float] | None, name: str | None, names: list[str | None]
) -> Mapping[str, float] | None:
    """Side by side, the weight ``queens`` goes only to the formulations that have that term."""
    if weights and name in ("lines", "spin") and {"count", "reward"} & set(names):
        return {group: weight for group, weight in weights.items() if group != "queens"}
    return weights


def _work(qubo: Qubo, solver: Solver, settings: Settings) -> None:
    engine = solver.load()
    emit(Started())
    for draw in draws(qubo, engine, settings):
        emit(draw)


def _destination(save: PathLike | None, paid: bool, dry_run: bool) -> PathLike | None:
    """Where the reads go, checked before any is drawn."""
    if not save:
        return _default_file() if paid else None
    if dry_run:
        raise InputError("A dry run draws no reads, so there is nothing to save. Leave out --save.")
    if str(save) == "-":
        raise InputError("Standard output is for the result. Give --save a file name.")
    require_writable(save)
    if Path(save).is_file() and b'"problem_ids"' in read_bytes(save):
        raise InputError(f"{save} holds reads that were paid for. Give another name, or delete it.")
    return save


def _default_file() -> PathLike:
    try:
        folder = platformdirs.user_data_path("quboard", ensure_exists=True)
    except OSError:
        raise InputError(
            "Paid reads are always kept, and your home folder is read-only. Give --save FILE."
        ) from None
    return folder / f"samples-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}.json"


def load_samples(path: PathLike, *, repair: bool = False) -> Study:
    """Analyse saved reads again. No solver is run."""
    problem, runs, reference = read_runs(path)
    return Study([analyse(problem, run, reference, repair) for run in runs])
