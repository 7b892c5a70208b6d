"""The command that runs a benchmark study."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context

import quboard
from quboard import limits
from quboard.cli import flags, values
from quboard.cli.annealing import given_flags
from quboard.cli.flags import OUTPUT, SOLVER, flag, switch, together
from quboard.cli.output import deliver, leave, show, working
from quboard.errors import InputError
from quboard.problems import registry

if TYPE_CHECKING:
    from quboard.studies.bench.benchmark import Benchmark
    from quboard.studies.bench.instances import Instance

STUDY = "Study"
_SOLVER_HELP = (
    "A name from quboard solvers, auto (default), or a dimod sampler as package.module:Class. "
    "Under a label it may come again with other options. Repeatable."
)
_OPTION_HELP = (
    "A solver's own option, or its formulation, weights, encoding, step or full. SOLVER is a name "
    "or a label. Repeatable."
)
_EFFORT_HELP = "Enter solvers at each value, as in sweeps=10,100,1000, and find the best by size."
_KIND_HELP = "queens, magic, model, qubo, maxcut or qap. A folder from generate needs none."
_LOAD_HELP = "Show the runs in this store, of any version, and run nothing."
_FIGURES_HELP = "Write each chart as PDF and SVG, and its numbers as CSV, in this folder."


@dataclass(frozen=True)
class BenchSolverFlags(flags.SolverFlags):
    options: Annotated[
        list[str] | None, flag(SOLVER, "[SOLVER.]KEY=VALUE", _OPTION_HELP, "--option")
    ] = None
    threads: Annotated[int | None, flag(STUDY, "N", "Cores for each run; 1 by default.")] = None
    paid_jobs: Annotated[
        int | None, flag(STUDY, "N", "Let paid solvers send this many jobs; none by default.")
    ] = None


@dataclass(frozen=True)
class BenchQuboFlags(flags.OneQuboFlags):
    def keywords(self) -> dict[str, Any]:
        """Only those that are given, so that --option can give them to one solver."""
        return {name: chosen for name, chosen in super().keywords().items() if chosen}


@dataclass(frozen=True)
class StudyFlags(flags.Keywords):
    time_limit: Annotated[
        float | None,
        flag(STUDY, "SECONDS", "For each run. By default 60, and a heuristic may stop early."),
    ] = None
    memory: Annotated[float | None, flag(STUDY, "GB", "A run that holds more fails.")] = None
    parallel: Annotated[
        int | None, flag(STUDY, "N", "The most runs side by side. By default, all that fit.")
    ] = None
    best: Annotated[
        str | None, flag(STUDY, "FILE", "Best known values: CSV with the columns file and best.")
    ] = None
    stop_at_best: Annotated[
        bool, switch(STUDY, "--stop-at-best", "Stop a run at the best known value.")
    ] = False
    target: Annotated[
        float | None, flag(STUDY, "VALUE", "Stop a run at this objective or better.")
    ] = None
    store: Annotated[
        str | None, flag(STUDY, "FILE", "Keep each run in this file, and run only what it lacks.")
    ] = None
    retry_failed: Annotated[
        bool, switch(STUDY, "--retry-failed", "Run again what the store has as failed.")
    ] = False
    scheduler: Annotated[str | None, flag(STUDY, "ADDRESS", "Run on this Dask scheduler.")] = None


@dataclass(frozen=True)
class OutputFlags:
    csv: Annotated[str | None, flag(OUTPUT, "FILE", "Write a line for each run.")] = None
    summary: Annotated[
        str | None, flag(OUTPUT, "FILE", "Write CSV with a line for each instance and solver.")
    ] = None
    latex: Annotated[str | None, flag(OUTPUT, "FILE", "Write that table in LaTeX.")] = None
    qoblib: Annotated[str | None, flag(OUTPUT, "FILE", "Write QOBLIB's submission sheet.")] = None
    report: Annotated[str | None, flag(OUTPUT, "FILE", "Write an HTML page with charts.")] = None
    solutions: Annotated[
        str | None, flag(OUTPUT, "FOLDER", "Write each instance's best solution in this folder.")
    ] = None
    figures: Annotated[str | None, flag(OUTPUT, "FOLDER", _FIGURES_HELP)] = None

    @property
    def paths(self) -> list[str | None]:
        return [self.csv, self.summary, self.latex, self.qoblib, self.report]

    def require_writable(
        self, instances: list["Instance"], store: str | None, *inputs: str | None
    ) -> None:
        """Refuse outputs that would fail, or replace an input or each other."""
        from quboard.formats.files import require_outputs
        from quboard.studies.bench.instances import input_files, solution_files

        files = solution_files(self.solutions, instances) if self.solutions else []
        if self.figures:
            from quboard.report.bench_figures import figure_files

            files += figure_files(self.figures)
        require_outputs([store, *self.paths, *files], *inputs, *input_files(instances))

    def writers(self, study: "Benchmark") -> list[Callable[[], object]]:
        """What writes each output that was asked for."""
        outputs: list[tuple[str | None, Callable[[str], object]]] = [
            (self.csv, study.to_csv),
            (self.summary, partial(study.to_csv, summary=True)),
            (self.latex, study.to_latex),
            (self.qoblib, study.to_qoblib),
            (self.solutions, study.write_solutions),
            (self.report, lambda path: quboard.write_report(study, path, _command())),
            (self.figures, lambda folder: quboard.figures(study, folder)),
        ]
        return [partial(write, path) for path, write in outputs if path]


def bench(
    context: Context,
    kind: Annotated[
        str | None, Argument(metavar="KIND", help=_KIND_HELP, autocompletion=registry.kinds)
    ] = None,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="N|FILE|FOLDER...", help="Sizes, files, or folders with an answers.csv."),
    ] = None,
    *,
    problem_flags: flags.ProblemFlags,
    solvers: Annotated[
        list[str] | None, flag(SOLVER, "[LABEL=]NAME", _SOLVER_HELP, "--solver")
    ] = None,
    solver_flags: BenchSolverFlags,
    efforts: Annotated[
        list[str] | None, flag(SOLVER, "[SOLVER.]KEY=A,B,...", _EFFORT_HELP, "--effort")
    ] = None,
    full: flags.Full = False,
    qubo_flags: BenchQuboFlags,
    seeds: Annotated[int, flag(STUDY, "K", "Runs of each solver on each instance.")] = 1,
    seed: Annotated[int, flag(STUDY, "N", "The first seed.")] = 0,
    study_flags: StudyFlags,
    load: Annotated[str | None, flag(STUDY, "STORE", _LOAD_HELP)] = None,
    outputs: OutputFlags,
    as_json: flags.Json = False,
) -> None:
    """Run every instance by every solver and seed, and compare.

    Example: quboard bench queens 8 16 --solver highs --solver anneal --seeds 5
    """
    to_standard_output = outputs.paths.count("-")
    if to_standard_output + as_json > 1:
        raise InputError("Two outputs would go to standard output. Give one a file name.")
    limits.whole_number("--seeds", seeds, 1, limits.RUNS)
    if kind is None and load is None:
        raise InputError("Give problems, such as: quboard bench queens 8 12. Or give --load STORE.")
    of_problems = vars(problem_flags) if kind else ("maximise", "minimise")
    usable = {"kind", "sources", "load", "best", "as_json", "debug", *vars(outputs), *of_problems}
    if load is not None and given_flags(context) - usable:
        raise InputError("--load runs nothing. Add only problems, --best and outputs.")
    with working():
        instances = [] if kind is None else _instances(kind, sources or [], problem_flags)
        if load is not None:
            sense, best = problem_flags.arguments()["maximise"], study_flags.best
            study = quboard.load_bench(load, instances or None, best=best, maximise=sense)
            outputs.require_writable(study.instances, None, load, best)
        else:
            outputs.require_writable(instances, study_flags.store, study_flags.best)
            form = "KEY=A,B, such as sweeps=10,100"
            effort = values.by_name("--effort", efforts, _numbers, form, bare=False) or None
            given = {"full": full or None, "seeds": range(seed, seed + seeds), "effort": effort}
            keywords = together(study_flags, qubo_flags, solver_flags, **given)
            study = quboard.bench(instances, solvers or "auto", **keywords)
    table = [] if to_standard_output else [partial(show, study, as_json)]
    deliver(*outputs.writers(study), *table)
    if not study.agree:
        leave(1)
    leave(4 if all(record.status == "failed" for record in study.records) else 0)


def _instances(
    kind: str, sources: list[str], problem_flags: flags.ProblemFlags
) -> list["Instance"]:
    from quboard.studies.bench.best_known import with_best_known
    from quboard.studies.bench.folders import folder_instances
    from quboard.studies.bench.instances import instances_of
    from quboard.studies.generate import ANSWERS

    if Path(kind).is_dir() and not (sources and kind in registry.kinds()):
        if problem_flags.words():
            raise InputError(f"{problem_flags.words()[0]} needs a kind. Give it before the folder.")
        return instances_of([each for f in (kind, *sources) for each in folder_instances(f)])
    registry.find(kind)
    if not sources:
        raise InputError(f"There is no problem to run. Give sizes, files or folders after {kind}.")
    read, found, tables = partial(problem_flags.read, kind), list[Any](), []
    for source in dict.fromkeys(sources):
        if not source.isdecimal() and Path(source).is_dir():
            found += folder_instances(source, read)
        elif Path(source).name == ANSWERS:
            # A wildcard over a folder names its table too.
            tables.append(source)
        else:
            found.append(read(source))
    instances = instances_of(found)
    for table in tables:
        instances = [replace(i, table=i.table or table) for i in with_best_known(instances, table)]
    return instances


def _numbers(text: str) -> list[float]:
    return [float(each) for each in text.split(",")]


def _command() -> str:
    """This command, without its leave to spend money: whoever repeats it must confirm afresh."""
    words = sys.argv[1:]
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before != "--paid-jobs" and not re.match(r"--paid-jobs(=|$)", word)
    ]
    return shlex.join(["quboard", *kept])
