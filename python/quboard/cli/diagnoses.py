"""The commands that say what is wrong with a model: diff and explain."""

import sys
from typing import Annotated

from typer import Argument

import quboard
from quboard.cli import flags
from quboard.cli.flags import OUTPUT, SOLVER, flag
from quboard.cli.output import deliver, leave, show, working

_DIFF_CODES = {"same": 0, "equivalent": 0, "different": 1, "unknown": 3}
_EXPLAIN_CODES = {"feasible": 0, "infeasible": 1, "unknown": 3}


def diff(
    first: Annotated[str, Argument(metavar="FILE", help="A model's file, or a .py or .jl script.")],
    second: Annotated[str, Argument(metavar="FILE", help="The model to hold against it.")],
    *,
    solver: Annotated[str, flag(SOLVER, "NAME", "A MILP solver from quboard solvers.")] = "auto",
    limits: flags.Limits,
    as_json: flags.Json = False,
) -> None:
    """Say whether two models are the same, and show what differs.

    Example: quboard diff roster.jl roster.py
    """
    with working():
        found = quboard.diff(first, second, solver, **limits.keywords())
    show(found, as_json)
    leave(_DIFF_CODES[found.verdict])


def explain(
    *,
    named: flags.NamedProblem,
    solver: Annotated[str, flag(SOLVER, "NAME", "A MILP solver, or search.")] = "auto",
    limits: flags.Limits,
    plot: Annotated[
        str | None, flag(OUTPUT, "FILE", "Draw a puzzle's conflict in a .png or .svg file.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Say why there is no solution.

    Example: quboard explain queens 6 --pin 1,2 --pin 4,3
    """
    with working():
        problem = named.problem()
        if plot:
            from quboard.report.pictures import require_conflict_plottable

            require_conflict_plottable(problem, plot)
        found = quboard.explain(problem, solver, **limits.keywords())

    def draw() -> None:
        if plot and found.status == "infeasible":
            quboard.plot_conflict(found, plot)
        elif plot:
            print("No conflict was found, so no picture was written.", file=sys.stderr)

    deliver(lambda: show(found, as_json), draw)
    leave(_EXPLAIN_CODES[found.status])
