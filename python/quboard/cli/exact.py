"""The commands that solve, check, count and export."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

import quboard
from quboard.cli import options as o
from quboard.cli.output import leave, show, working
from quboard.errors import InputError, unknown_name

if TYPE_CHECKING:
    from quboard.problems.base import Problem


def _check_plot(problem: "Problem", path: str | None) -> None:
    if path:
        from quboard.report.pictures import require_plottable

        require_plottable(problem, path)


def _plot(results: list[Any], path: str | None) -> None:
    if path and (solved := [result for result in results if result.checked]):
        quboard.plot(solved[0], path)
    elif path:
        print("There is no solution, so no picture was written.", file=sys.stderr)


def solve(
    context: Context,
    kind: o.Kind,
    source: o.Source,
    solver: o.Solver = "auto",
    full: o.Full = False,
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    plot: o.Plot = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write the result to a file.")
    ] = None,
    as_json: o.Json = False,
    time_limit: o.TimeLimit = 60,
    seed: o.Seed = 0,
    formulation: o.Formulation = None,
    weights: o.Weights = None,
    reads: o.Reads = None,
    sweeps: o.Sweeps = None,
    threads: o.Threads = None,
    topology: o.Topology = None,
    chip: o.Chip = None,
    chain_strength: o.ChainStrength = None,
    annealing_time: o.AnnealingTime = None,
    dry_run: o.DryRun = False,
    part_solver: o.PartSolver = None,
    part_size: o.PartSize = None,
    parts: o.Parts = None,
) -> None:
    """Find one checked answer.

    Example: quboard solve queens 8 --pin 1,2
    """
    from quboard.formats.files import require_writable

    problem = o.problem_from(kind, source, pins, blocks)
    _check_plot(problem, plot)
    require_writable(output or "-")
    with working():
        result = quboard.solve(
            problem,
            solver,
            full=full,
            time_limit=time_limit,
            seed=seed,
            formulation=formulation,
            weights=o.parse_weights(weights),
            **o.solver_options(context.params),
        )
    show(result, as_json, output)
    _plot([result], plot)
    leave(
        0
        if dry_run and result.status == "unknown"
        else {"infeasible": 1, "unknown": 3}.get(result.status, 0)
    )


def compare(
    kind: o.Kind,
    source: o.Source,
    solvers: o.Solvers = None,
    full: o.Full = False,
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    plot: o.Plot = None,
    as_json: o.Json = False,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="The most time for each solver.")
    ] = 60,
    seed: o.Seed = 0,
    formulation: o.Formulation = None,
    weights: o.Weights = None,
) -> None:
    """Run many solvers and cross-check their answers.

    Example: quboard compare magic 3 --solver highs --solver anneal
    """
    problem = o.problem_from(kind, source, pins, blocks)
    _check_plot(problem, plot)
    with working():
        found = quboard.compare(
            problem,
            solvers,
            full=full,
            time_limit=time_limit,
            seed=seed,
            formulation=formulation,
            weights=o.parse_weights(weights),
        )
    show(found, as_json)
    _plot(found.results, plot)
    leave(1 if found.agree is False else 4 if found.failures else 0 if found.agree else 3)


def verify(
    kind: Annotated[str, Argument(metavar="KIND", help="queens or magic.")],
    file: Annotated[str, Argument(metavar="FILE", help="A finished board; - is standard input.")],
    as_json: o.Json = False,
) -> None:
    """Check a finished board, and name what is broken.

    Example: quboard solve queens 8 | quboard verify queens -
    """
    checked = quboard.verify(kind, file)
    show(checked, as_json)
    leave(0 if checked.valid else 1)


def export(
    kind: o.Kind,
    source: o.Source,
    format: Annotated[
        str, Option("--format", metavar="NAME", help="lp, mps, text, latex, qubo or ising.")
    ],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where to write; - is standard output.")
    ] = "-",
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    as_json: Annotated[bool, Option("--json", help="Describe what was written, as JSON.")] = False,
    time_limit: o.TimeLimit = 60,
    formulation: o.Formulation = None,
    weights: o.Weights = None,
    tight: o.Tight = False,
    soft_pin: o.SoftPin = False,
    soft_pin_field: o.SoftPinField = None,
) -> None:
    """Write the model for other tools.

    Example: quboard export queens 8 --format ising -o queens.json
    """
    from quboard.formats.files import write_json
    from quboard.report import words

    if as_json and output == "-":
        raise InputError("--json describes a file that was written. Give one with --output.")
    problem = o.problem_from(kind, source, pins, blocks)
    with working():
        facts = quboard.export(
            problem,
            output,
            format,
            formulation=formulation,
            weights=o.parse_weights(weights),
            tight=tight,
            soft_pin=o.soft_pin_field(soft_pin, soft_pin_field),
            time_limit=time_limit,
        )
    if as_json:
        write_json("-", {"schema": 1, **facts})
    elif output != "-":
        weighted = f"; {words.weights(facts['weights'])}" if "weights" in facts else ""
        print(words.line(f"Wrote {output}: {words.qubo_summary(facts)}{weighted}"), file=sys.stderr)


def count(
    kind: o.Kind,
    source: o.Source,
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    listing: Annotated[bool, Option("--list", help="Write the solutions, one a line.")] = False,
    classes: Annotated[
        bool,
        Option("--classes", help="With --list: one of each class of rotations and reflections."),
    ] = False,
    checkpoint: Annotated[
        str | None, Option(metavar="FILE", help="Keep progress here, and go on from it.")
    ] = None,
    scheduler: o.Scheduler = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="By default there is none.")
    ] = None,
) -> None:
    """Count all solutions, and how many there are up to symmetry.

    Example: quboard count queens 12
    """
    problem = o.problem_from(kind, source, pins, blocks)
    if listing or classes:
        from quboard.formats.boards import listed_lines
        from quboard.formats.files import writing
        from quboard.studies.count import solution_batches

        if checkpoint or scheduler or threads:
            raise InputError(
                "A list is made in order, on one core. Drop --checkpoint, --scheduler and "
                "--threads."
            )
        with writing("-") as stream:
            for batch in solution_batches(problem, classes, time_limit):
                stream.write(listed_lines(batch, as_json))
                stream.flush()
        return
    with working():
        found = quboard.count(
            problem,
            time_limit=time_limit,
            checkpoint=checkpoint,
            scheduler=scheduler,
            threads=threads,
        )
    show(found, as_json)
    leave(3 if found.total is None else 0)


def solvers(as_json: o.Json = False) -> None:
    """List the solvers, and how to get those that are not ready.

    Example: quboard solvers
    """
    show(quboard.solvers(), as_json)


def setup(what: Annotated[str, Argument(metavar="julia", help="What to install.")]) -> None:
    """Install Julia and JuMP, and try them on a board.

    Example: quboard setup julia
    """
    if what != "julia":
        raise unknown_name("component", what, ["julia"])
    print(
        "Setting up Julia. The first start compiles its packages, which takes minutes.",
        file=sys.stderr,
    )
    results = quboard.setup_julia()
    for result in results:
        show(result, as_json=False)
    leave(0 if all(result.checked for result in results) else 4)
