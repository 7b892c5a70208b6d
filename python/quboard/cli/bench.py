"""The command that runs a benchmark study."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import quboard
from quboard import limits
from quboard.cli import flags
from quboard.cli.flags import OUTPUT, SOLVER, flag, switch, together
from quboard.cli.output import leave, show, working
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

    def write(self, study: "Benchmark") -> None:
        if self.csv:
            study.to_csv(self.csv)
        if self.summary:
            study.to_csv(self.summary, summary=True)
        if self.latex:
            study.to_latex(self.latex)
        if self.qoblib:
            study.to_qoblib(self.qoblib)
        if self.solutions:
            study.write_solutions(self.solutions)
        if self.report:
            quboard.write_report(study, self.report, _command())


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
    formulation: flags.Formulation = None,
    qubo_flags: flags.QuboFlags,
    seeds: Annotated[int, flag(STUDY, "K", "Runs of each solver on each instance.")] = 1,
    seed: Annotated[int, flag(STUDY, "N", "The first seed.")] = 0,
    time_limit: Annotated[
        float | None,
        flag(STUDY, "SECONDS", "For each run. By default 60, and a heuristic may stop early."),
    ] = None,
    memory: Annotated[float | None, flag(STUDY, "GB", "A run that holds more fails.")] = None,
    parallel: Annotated[
        int | None, flag(STUDY, "N", "The most runs side by side. By default, all that fit.")
    ] = None,
    best: Annotated[
        str | None, flag(STUDY, "FILE", "Best known values: CSV with the columns file and best.")
    ] = None,
    stop_at_best: Annotated[
        bool, switch(STUDY, "--stop-at-best", "Stop a run at the best known value.")
    ] = False,
    target: Annotated[
        float | None, flag(STUDY, "VALUE", "Stop a run at this objective or better.")
    ] = None,
    store: Annotated[
        str | None, flag(STUDY, "FILE", "Keep each run in this file, and run only what it lacks.")
    ] = None,
    retry_failed: Annotated[
        bool, switch(STUDY, "--retry-failed", "Run again what the store has as failed.")
    ] = False,
    scheduler: Annotated[str | None, flag(STUDY, "ADDRESS", "Run on this Dask scheduler.")] = None,
    outputs: OutputFlags,
    as_json: flags.Json = False,
) -> None:
    """Run every instance by every solver and seed, and compare.

    Example: quboard bench queens 8 16 --solver highs --solver anneal --seeds 5
    """
    from quboard.formats.files import require_outputs
    from quboard.report.bench import benchmark

    to_standard_output = outputs.paths.count("-")
    if to_standard_output + as_json > 1:
        raise InputError("Two outputs would go to standard output. Give one a file name.")
    if outputs.solutions and Path(outputs.solutions).is_file():
        raise InputError(f"{outputs.solutions} is a file. Give --solutions a folder.")
    limits.whole_number("--seeds", seeds, 1, limits.RUNS)
    with working():
        problems = [problem_flags.read(kind, source) for source in dict.fromkeys(sources)]
        require_outputs([store, *outputs.paths], best, *(each.source for each in problems))
        keywords = together(
            {name: chosen for name, chosen in qubo_flags.keywords().items() if chosen},
            solver_flags.keywords(),
            full=full or None,
            formulation=formulation,
            seeds=range(seed, seed + seeds),
            time_limit=time_limit,
            memory=memory,
            parallel=parallel,
            best=best,
            stop_at_best=stop_at_best,
            target=target,
            store=store,
            retry_failed=retry_failed,
            scheduler=scheduler,
        )
        study = quboard.bench(problems, solvers or "auto", **keywords)
        outputs.write(study)
    if not to_standard_output:
        show(study, benchmark, as_json)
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
