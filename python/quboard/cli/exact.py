"""The commands that find answers: solve, compare and count."""

import shlex
import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

import quboard
from quboard.cli import flags
from quboard.cli.flags import OUTPUT, SOLVER, flag, switch, together
from quboard.cli.output import deliver, leave, show, show_answer, working
from quboard.errors import InputError, printable

if TYPE_CHECKING:
    from quboard.core.problem import Problem
    from quboard.runs.result import Result

_EXIT_CODES = {"solved": 0, "feasible": 0, "infeasible": 1, "unbounded": 1, "unknown": 3}
_TIME_HELP = "The time to spend. By default 60, and a heuristic may stop early."


@dataclass(frozen=True)
class SolveFlags(flags.Keywords):
    time_limit: Annotated[float | None, flag(SOLVER, "SECONDS", _TIME_HELP)] = None
    seed: flags.Seed = 0
    target: Annotated[float | None, flag(SOLVER, "VALUE", "Stop at this objective or better.")] = (
        None
    )
    full: flags.Full = False
    scheduler: flags.Scheduler = None


@dataclass(frozen=True)
class CompareFlags(SolveFlags):
    time_limit: Annotated[
        float | None, flag(SOLVER, "SECONDS", "The most time for each solver; 60 by default.")
    ] = None


@dataclass(frozen=True)
class ControlFlags(flags.Keywords):
    gap: Annotated[
        float | None, flag(SOLVER, "SHARE", "Stop once the bound is this close, such as 0.01.")
    ] = None
    start: Annotated[
        str | None, flag(SOLVER, "FILE", "Begin from this solution, which is repaired if need be.")
    ] = None
    pool: Annotated[int | None, flag(SOLVER, "K", "Find the K best solutions.")] = None
    distance: Annotated[
        int | None, flag(SOLVER, "D", "Any two of the pool differ in at least D variables.")
    ] = None
    log: Annotated[bool, switch(SOLVER, "--log", "Write the solver's log to standard error.")] = (
        False
    )


@dataclass(frozen=True)
class CountFlags(flags.Keywords):
    time_limit: Annotated[float | None, flag(SOLVER, "SECONDS", "By default there is none.")] = None
    threads: flags.Threads = None
    scheduler: flags.Scheduler = None
    checkpoint: Annotated[
        str | None, flag(SOLVER, "FILE", "Keep progress here, and go on from it.")
    ] = None


def _require_outputs(
    problem: "Problem", plot: str | None, output: str | None = None, start: str | None = None
) -> None:
    from quboard.formats.files import require_outputs

    require_outputs([output, plot], problem.source, start)
    if plot:
        from quboard.report.pictures import require_plottable

        require_plottable(problem, plot)


def _plot(results: list["Result"], path: str | None) -> None:
    from quboard.runs.result import best_result

    if path and (best := best_result(results)):
        quboard.plot(best, path)
    elif path:
        print("There is no solution, so no picture was written.", file=sys.stderr)


def _write_line(result: "Result") -> None:
    from quboard.formats.files import writing

    with writing("-") as stream:
        stream.write(result.to_json_bytes())
        stream.flush()


def solve(
    *,
    named: flags.NamedProblem,
    solver: flags.Solver = "auto",
    run_flags: SolveFlags,
    controls: ControlFlags,
    solver_flags: flags.DWaveFlags,
    qubo_flags: flags.OneQuboFlags,
    output: Annotated[
        str | None, flag(OUTPUT, "FILE", "Write the whole result to a file.", "--output", "-o")
    ] = None,
    plot: flags.Plot = None,
    as_json: flags.Json = False,
    stream: Annotated[
        bool, switch(OUTPUT, "--stream", "With --json, first write each better answer as a line.")
    ] = False,
) -> None:
    """Find one checked answer.

    Example: quboard solve queens 8 --pin 1,2
    """
    if stream and not as_json:
        raise InputError("--stream writes lines of JSON. Add --json.")
    keywords = together(
        run_flags, controls, qubo_flags, solver_flags, on_solution=_write_line if stream else None
    )
    with working():
        problem = named.problem()
        _require_outputs(problem, plot, output, controls.start)
        result = quboard.solve(problem, solver, **keywords)
    deliver(partial(show_answer, result, as_json, output), partial(_plot, [result], plot))
    if result.status == "infeasible" and result.stop != "contradiction" and not as_json:
        command = shlex.join(["quboard", "explain", named.kind, named.source, *named.words()])
        print(printable(f"To see why, run: {command}"), file=sys.stderr)
    leave(0 if result.stop == "dry_run" else _EXIT_CODES[result.status])


def compare(
    *,
    named: flags.NamedProblem,
    solvers: flags.Solvers = None,
    run_flags: CompareFlags,
    solver_flags: flags.SolverFlags,
    qubo_flags: flags.TightQuboFlags,
    why: Annotated[bool, switch(OUTPUT, "--why", "Say why a solver or check was not run.")] = False,
    plot: flags.Plot = None,
    as_json: flags.Json = False,
) -> None:
    """Run many solvers and cross-check their answers.

    With no --solver, all run that are ready, local and suited to the size.

    Example: quboard compare magic 3 --solver highs --solver anneal
    """
    with working():
        problem = named.problem()
        _require_outputs(problem, plot)
        found = quboard.compare(problem, solvers, **together(run_flags, qubo_flags, solver_flags))
    deliver(partial(show, found, as_json, reasons=why), partial(_plot, found.results, plot))
    if found.agree is False:
        leave(1)
    if found.failures:
        leave(4)
    leave(0 if found.agree else 3)


def count(
    *,
    named: flags.NamedPuzzle,
    run_flags: CountFlags,
    listing: Annotated[bool, switch(OUTPUT, "--list", "Write the solutions, one a line.")] = False,
    classes: Annotated[
        bool, switch(OUTPUT, "--classes", "List one of each class of rotations and reflections.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Count a puzzle's solutions, in all and up to symmetry.

    Example: quboard count queens 12
    """
    problem = named.problem()
    if listing or classes:
        if run_flags.checkpoint or run_flags.scheduler or run_flags.threads:
            raise InputError(
                "A list is made on one core. Drop --checkpoint, --scheduler and --threads."
            )
        _list_solutions(problem, classes, run_flags.time_limit, as_json)
        return
    with working():
        found = quboard.count(problem, **run_flags.keywords())
    show(found, as_json)
    leave(3 if found.total is None else 0)


def _list_solutions(problem: "Problem", classes: bool, limit: float | None, as_json: bool) -> None:
    """One solution a line: numbers apart by spaces, or a JSON array."""
    from quboard.formats.files import json_bytes, writing
    from quboard.studies.count import solution_batches

    with writing("-") as stream:
        for batch in solution_batches(problem, classes, limit):
            if as_json:
                stream.write(b"".join(map(json_bytes, batch.tolist())))
            else:
                lines = (" ".join(map(str, each.ravel().tolist())) + "\n" for each in batch)
                stream.write("".join(lines).encode())
            stream.flush()
