"""The commands that study a QUBO: sample, embed, tune and audit."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

import quboard
from quboard.cli import options as o
from quboard.cli.output import leave, show, working
from quboard.errors import InputError


def sample(
    context: Context,
    kind: Annotated[str | None, o.KIND] = None,
    source: Annotated[str | None, o.SOURCE] = None,
    solver: o.Solver = "auto",
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Write the study as one page.")
    ] = None,
    save: Annotated[str | None, Option(metavar="FILE", help="Store the raw reads.")] = None,
    load: Annotated[
        str | None, Option(metavar="FILE", help="Analyse stored reads; no solver runs.")
    ] = None,
    repair: Annotated[
        bool, Option("--repair", help="Also show descent from the reads, and from random states.")
    ] = False,
    as_json: o.Json = False,
    time_limit: o.TimeLimit = 60,
    seed: o.Seed = 0,
    formulations: o.Formulations = None,
    weights: o.Weights = None,
    tight: o.Tight = False,
    soft_pin: o.SoftPin = False,
    soft_pin_field: o.SoftPinField = None,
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
    """Draw reads, and report energies, valid share and solutions.

    Example: quboard sample queens 8 --formulation lines --formulation reward
    """
    from quboard.formats.files import require_writable

    require_writable(report or "-")
    if report and Path(report).resolve() in [Path(file).resolve() for file in (save, load) if file]:
        raise InputError("The report would replace the stored reads. Give it another name.")
    if load:
        given = {
            name
            for name in context.params
            if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
        }
        if given - {"load", "report", "repair", "as_json"}:
            raise InputError(
                "--load takes everything from its file. Add only --report, --repair or --json."
            )
        study, command = quboard.load_samples(load, repair=repair), None
    elif kind is None or source is None:
        raise InputError("Give a problem, such as: quboard sample queens 8. Or give --load FILE.")
    else:
        problem = o.problem_from(kind, source, pins, blocks)
        with working():
            study = quboard.sample_each(
                problem,
                formulations or [None],
                solver,
                weights=o.parse_weights(weights),
                tight=tight,
                soft_pin=o.soft_pin_field(soft_pin, soft_pin_field),
                repair=repair,
                save=save,
                time_limit=time_limit,
                seed=seed,
                **o.solver_options(context.params),
            )
        command = shlex.join(["quboard", *sys.argv[1:]])
    show(study, as_json)
    if report:
        quboard.write_report(study, report, command)
    if failure := study.runs[0].failure:
        raise failure
    leave(0 if dry_run or any(run.valid for run in study.runs) else 3)


def embed(
    kind: o.Kind,
    source: o.Source,
    topology: o.Topology = None,
    chip: o.Chip = None,
    tries: Annotated[
        int, Option(metavar="N", help="Seeds to try, which share the time limit.")
    ] = 1,
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    as_json: o.Json = False,
    time_limit: o.TimeLimit = 60,
    seed: o.Seed = 0,
    formulation: o.Formulation = None,
    weights: o.Weights = None,
) -> None:
    """Count the qubits and chain lengths that a problem takes on a chip.

    Example: quboard embed queens 4 --topology chimera --tries 3
    """
    problem = o.problem_from(kind, source, pins, blocks)
    with working():
        found = quboard.embed(
            problem,
            topology,
            chip=chip,
            tries=tries,
            formulation=formulation,
            weights=o.parse_weights(weights),
            time_limit=time_limit,
            seed=seed,
        )
    show(found, as_json)


def tune(
    context: Context,
    kind: o.Kind,
    source: o.Source,
    solver: o.Solver = "ocean-sa",
    trials: Annotated[
        int | None,
        Option(metavar="N", help="How many choices to try; 40 by default. A paid solver needs it."),
    ] = None,
    scheduler: o.Scheduler = None,
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    as_json: o.Json = False,
    time_limit: o.TimeLimit = 60,
    seed: o.Seed = 0,
    formulation: o.Formulation = None,
    weights: o.Weights = None,
    tight: o.Tight = False,
    reads: o.Reads = None,
    sweeps: o.Sweeps = None,
    topology: o.Topology = None,
    chip: o.Chip = None,
    chain_strength: o.ChainStrength = None,
    annealing_time: o.AnnealingTime = None,
    part_solver: o.PartSolver = None,
    part_size: o.PartSize = None,
    parts: o.Parts = None,
) -> None:
    """Search for the penalty weights with the best time to solution.

    Example: quboard tune queens 6 --trials 9
    """
    problem = o.problem_from(kind, source, pins, blocks)
    with working():
        found = quboard.tune(
            problem,
            solver,
            formulation=formulation,
            weights=o.parse_weights(weights),
            tight=tight,
            trials=trials,
            time_limit=time_limit,
            seed=seed,
            scheduler=scheduler,
            **o.solver_options(context.params),
        )
    show(found, as_json)
    leave(0 if found.default.hits or found.tuned.hits else 3)


def audit(
    kind: o.Kind,
    source: o.Source,
    solver: o.Solver = "auto",
    pins: o.Pins = None,
    blocks: o.Blocks = None,
    as_json: o.Json = False,
    time_limit: o.TimeLimit = 60,
    seed: o.Seed = 0,
    formulation: o.Formulation = None,
    weights: o.Weights = None,
) -> None:
    """Prove that the QUBO's ground states are the true answers, or show one that is not.

    Example: quboard audit queens 4 --formulation reward
    """
    problem = o.problem_from(kind, source, pins, blocks)
    with working():
        found = quboard.audit(
            problem,
            solver,
            formulation=formulation,
            weights=o.parse_weights(weights),
            time_limit=time_limit,
            seed=seed,
        )
    show(found, as_json)
    leave({"safe": 0, "unsafe": 1, "unknown": 3}[found.verdict])
