"""A study from the runs in a store, whichever release made them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from quboard.core.solver import Solver
from quboard.engines import registry
from quboard.errors import InputError, counted, printable, some_names
from quboard.formats.files import PathLike
from quboard.runs import auto
from quboard.runtime.events import Note, emit
from quboard.studies.bench.benchmark import Benchmark, collect
from quboard.studies.bench.best_known import matching_entries, with_entries
from quboard.studies.bench.entrants import Entrant
from quboard.studies.bench.folders import with_folders_read
from quboard.studies.bench.identity import digest
from quboard.studies.bench.instances import (
    Instance,
    ReferenceValue,
    instances_of,
    numbered_if_repeated,
)
from quboard.studies.bench.record import RunRecord
from quboard.studies.bench.recorded import RecordedProblem, problem_of
from quboard.studies.bench.series import grouped
from quboard.studies.bench.store import Store, opened_to_read
from quboard.studies.bench.tables import settings_text
from quboard.studies.bench.trial import Conditions

Runs = list[RunRecord]

_CONDITIONS: tuple[Callable[[RunRecord], str], ...] = (
    lambda run: f"{run.time_limit:g} s",
    lambda run: f"{run.memory:g} GB" if run.memory else "any memory",
    lambda run: "no target" if run.target is None else "with target",
)
"""These may differ between a solver's instances, as when larger ones got more time."""


def load_bench(
    store: PathLike,
    problems: Any = None,
    *,
    best: PathLike | Mapping[str, float] | None = None,
    maximise: bool | None = None,
) -> Benchmark:
    """The study of the runs in a store. Nothing is run, and the file is not changed.

    Args:
        store: A file that ``bench`` kept its runs in, with this or an earlier Quboard.
        problems: Only these, as ``bench`` takes them. By default, all that the store has runs of.
        best: The best known values, as for ``bench``, in place of those that the store has.
        maximise: The sense of those problems of which the store has only runs that do not show it.
    """
    with opened_to_read(store) as kept:
        records = kept.records()
        by_problem = grouped(records, lambda run: run.fingerprint)
        if not by_problem:
            raise InputError(f"{store} holds no runs. Give a store that bench has filled.")
        instances = _instances(kept, by_problem, problems)
        entries = [[] for _ in instances] if best is None else matching_entries(instances, best)
        for instance, own in zip(instances, entries, strict=True):
            stated = [each.sense for each in own if each.sense in ("min", "max")]
            stated += [] if maximise is None else ["max" if maximise else "min"]
            _settle_sense(instance, stated)
        instances = [with_entries(*pair) for pair in zip(instances, entries, strict=True)]
        for instance in instances:
            _require_sense(instance, by_problem[instance.problem.fingerprint])
        chosen = {each.problem.fingerprint for each in instances}
        runs = [run for run in records if run.fingerprint in chosen]
        entrants = {
            entrant: grouped(own, lambda run: run.fingerprint) for entrant, own in _entrants(runs)
        }
        targets = [_target(each, by_problem[each.problem.fingerprint]) for each in instances]
        collected = []
        for each, target in zip(instances, targets, strict=True):
            key = each.problem.fingerprint
            row = {entrant: own[key] for entrant, own in entrants.items() if key in own}
            keys = {entrant: [run.key for run in own] for entrant, own in row.items()}
            collected.append(collect(each, keys, target, kept))
    at_best = all(
        target is not None and target is each.best_known
        for each, target in zip(instances, targets, strict=True)
    )
    return Benchmark(
        instances=instances,
        entrants=list(entrants),
        seeds=sorted({run.seed for run in runs}),
        conditions=_conditions(runs, at_best=at_best),
        series=[each for series, _ in collected for each in series],
        findings=[each for _, findings in collected for each in findings],
        new_runs=0,
        store=str(store),
        best_file=None if best is None or isinstance(best, Mapping) else str(best),
        loaded=True,
    )


def _instances(store: Store, by_problem: dict[str, Runs], given: Any) -> list[Instance]:
    kept = [each for each in store.instances() if each.problem.fingerprint in by_problem]
    by_fingerprint = {each.problem.fingerprint: each for each in kept}
    if given is not None:
        instances = instances_of(with_folders_read(given))
        if lacking := [i.name for i in instances if i.problem.fingerprint not in by_problem]:
            raise InputError(
                f"The store has no run of {some_names(lacking)}. Give the problems as they were "
                "run, or none for all that it has."
            )
        known = (i if i.table else by_fingerprint.get(i.problem.fingerprint, i) for i in instances)
        pairs = zip(instances, known, strict=True)
        return [replace(facts, name=each.name, problem=each.problem) for each, facts in pairs]
    instances = kept + [
        Instance(runs[-1].instance, problem_of(runs, store))
        for fingerprint, runs in by_problem.items()
        if fingerprint not in by_fingerprint
    ]
    # A file that was edited between two commands is two problems.
    names = numbered_if_repeated([printable(each.name) for each in instances])
    return [replace(each, name=name) for each, name in zip(instances, names, strict=True)]


def _settle_sense(instance: Instance, stated: list[str]) -> None:
    if isinstance(instance.problem, RecordedProblem) and stated:
        instance.problem.sense = instance.problem.sense or stated[0]


def _require_sense(instance: Instance, runs: Runs) -> None:
    """None is needed where all values are equal. The last resort is to trust a proof."""
    problem, known = instance.problem, instance.best_known
    if not isinstance(problem, RecordedProblem) or problem.sense:
        return
    found = {float(run.objective) for run in runs if run.objective is not None}
    others = [known.value if known else None, *(run.target for run in runs)]
    others += [run.bound for run in runs if not run.valid]
    if not found or len(found | {float(each) for each in others if each is not None}) == 1:
        return
    proved = {float(run.objective or 0) for run in runs if run.status == "solved"}
    if len(found) == 1 or not proved:
        raise InputError(
            f"The store does not show whether {instance.name} is minimised or maximised. "
            "Give --maximise or --minimise, or the problems as well as the store."
        )
    problem.sense = "max" if max(found) in proved else "min"
    emit(Note(f"Only its proved optimum shows that {instance.name} is {problem.sense}imised."))


def _entrants(runs: Runs) -> Iterator[tuple[Entrant, Runs]]:
    """The runs by solver and settings, and apart wherever pooling them would be unfair."""
    # A run whose worker died has no versions, and goes with the others of its solver.
    usual = {run.solver: run.version for run in runs if run.version}

    def version(run: RunRecord) -> str:
        return run.version or usual.get(run.solver, "")

    def settings(run: RunRecord) -> str:
        # Only its label tells one sampler object from another of its class.
        return digest([run.solver, run.options, run.label if ":" in run.solver else None])

    alike = sorted(grouped(runs, settings).values(), key=lambda own: _in_order(own[-1].label))
    uses = Counter(own[-1].label for own in alike)
    found: list[tuple[str, str, Runs]] = []
    for own in alike:
        label, options = own[-1].label, settings_text(own[-1].options)
        if uses[label] > 1 and options:
            label += f" {options}"
        parts = _split([([], own)], version)
        parts = _split(parts, lambda run: counted(run.threads, "core"))
        for words in _CONDITIONS:
            parts = _split(parts, words, only_within_an_instance=True)
        for words_of_part, part in parts:
            for repeat in _repeats(part):
                found.append((label, ", ".join(words_of_part), repeat))
    labels = [f"{label} ({variant})" if variant else label for label, variant, _ in found]
    for label, (_, variant, own) in zip(numbered_if_repeated(labels), found, strict=True):
        entrant = Entrant(printable(label), _solver(own[0].solver), own[0].options, variant)
        yield entrant, sorted(own, key=lambda run: run.seed)


def _in_order(label: str) -> list[Any]:
    """Runs are stored as they end, so solvers are sorted by label, with 30 before 100."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d{1,18})", label))]


def _split(
    parts: list[tuple[list[str], Runs]],
    words: Callable[[RunRecord], str],
    *,
    only_within_an_instance: bool = False,
) -> list[tuple[list[str], Runs]]:
    """Parts in which the runs differ in these words are split, and each gets its own."""
    split = []
    for earlier, runs in parts:
        scopes = {run.fingerprint if only_within_an_instance else "" for run in runs}
        kinds = {(run.fingerprint if only_within_an_instance else "", words(run)) for run in runs}
        if len(kinds) == len(scopes):
            split.append((earlier, runs))
        else:
            split += [([*earlier, text], own) for text, own in grouped(runs, words).items()]
    return split


def _repeats(runs: Runs) -> Iterable[Runs]:
    """A seed comes again where something else has changed, such as a target or a package."""
    seen: Counter[tuple[str, int]] = Counter()

    def repeat(run: RunRecord) -> int:
        seen[run.fingerprint, run.seed] += 1
        return seen[run.fingerprint, run.seed]

    return grouped(runs, repeat).values()


def _solver(name: str) -> Solver | None:
    if auto.is_auto(name):
        return None
    try:
        return registry.find(name)
    except InputError:
        return Solver(name, "a solver that is not installed", "heuristic", module="")


def _target(instance: Instance, runs: Runs) -> ReferenceValue | None:
    """The value at which all runs of an instance stopped, if they had one."""
    targets = {run.target for run in runs}
    if len(targets) > 1 or (target := targets.pop()) is None:
        return None
    known = instance.best_known
    if known and float(known.worst_match(instance.problem)) == target:
        return known
    return ReferenceValue.typed(target, "target")


def _conditions(runs: Runs, *, at_best: bool) -> Conditions:
    """The most that any run had, and the target if all had the same."""
    targets, memories = {run.target for run in runs}, [run.memory for run in runs]
    return Conditions(
        time_limit=max(run.time_limit for run in runs),
        threads=max(run.threads for run in runs),
        memory=max(filter(None, memories)) if all(memories) else None,
        target=runs[0].target if len(targets) == 1 else None,
        stop_at_best=len(targets) > 1 and at_best,
    )
