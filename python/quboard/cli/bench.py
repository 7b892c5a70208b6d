"""The command that runs a benchmark study."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import quboard
from quboard import limits
from quboard.cli import flags
from quboard.cli.flags import OUTPUT, SOLVER, flag, switch, together
from quboard.cli.output import deliver, leave, show, working
from quboard.errors import InputError

if TYPE_CHECKING:
    from quboard.studies.bench.benchmark import Benchmark

STUDY = "Study"
_SOLVER_HELP = (
    "A name from quboard solvers, auto (default), or a dimod sampler as package.module:Class. "
    "Under a label it may come again with other options. Repeatable."
)
_OPTION_HELP = (
    "A solver's own option, or its formulation, weights, encoding, step or full. SOLVER is a name "
    "or a label. Repeatable."
)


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

    @property
    def paths(self) -> list[str | None]:
        return [self.csv, self.summary, self.latex, self.qoblib, self.report]

    def writers(self, study: "Benchmark") -> list[Callable[[], object]]:
        """What writes each output that was asked for."""
        outputs: list[tuple[str | None, Callable[[str], object]]] = [
            (self.csv, study.to_csv),
            (self.summary, partial(study.to_csv, summary=True)),
            (self.latex, study.to_latex),
            (self.qoblib, study.to_qoblib),
            (self.solutions, study.write_solutions),
            (self.report, lambda path: quboard.write_report(study, path, _command())),
        ]
        return [partial(write, path) for path, write in outputs if path]


def bench(
    kind: flags.Kind,
    sources: Annotated[list[str], Argument(metavar="N|FILE...", help="Sizes, or files.")],
    *,
    problem_flags: flags.ProblemFlags,
    solvers: Annotated[
        list[str] | None, flag(SOLVER, "[LABEL=]NAME", _SOLVER_HELP, "--solver")
    ] = None,
    solver_flags: BenchSolverFlags,
    full: flags.Full = False,
    qubo_flags: BenchQuboFlags,
    seeds: Annotated[int, flag(STUDY, "K", "Runs of each solver on each instance.")] = 1,
    seed: Annotated[int, flag(STUDY, "N", "The first seed.")] = 0,
    study_flags: StudyFlags,
    outputs: OutputFlags,
    as_json: flags.Json = False,
) -> None:
    """Run every instance by every solver and seed, and compare.

    Example: quboard bench queens 8 16 --solver highs --solver anneal --seeds 5
    """
    from quboard.formats.files import require_outputs
    from quboard.studies.bench.instances import instances_of, solution_files

    to_standard_output = outputs.paths.count("-")
    if to_standard_output + as_json > 1:
        raise InputError("Two outputs would go to standard output. Give one a file name.")
    limits.whole_number("--seeds", seeds, 1, limits.RUNS)
    with working():
        problems = [problem_flags.read(kind, source) for source in dict.fromkeys(sources)]
        solutions = (
            solution_files(outputs.solutions, instances_of(problems)) if outputs.solutions else []
        )
        inputs = study_flags.best, *(each.source for each in problems)
        require_outputs([study_flags.store, *outputs.paths, *solutions], *inputs)
        given = {"full": full or None, "seeds": range(seed, seed + seeds)}
        keywords = together(study_flags, qubo_flags, solver_flags, **given)
        study = quboard.bench(problems, solvers or "auto", **keywords)
    table = [] if to_standard_output else [partial(show, study, as_json)]
    deliver(*outputs.writers(study), *table)
    if not study.agree:
        leave(1)
    leave(4 if all(record.status == "failed" for record in study.records) else 0)


def _command() -> str:
    """This command, without its leave to spend money: whoever repeats it must confirm afresh."""
    words = sys.argv[1:]
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before != "--paid-jobs" and not re.match(r"--paid-jobs(=|$)", word)
    ]
    return shlex.join(["quboard", *kept])
