"""The arguments and options that commands share, and the problem that they describe."""

import re
import unicodedata
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from quboard.errors import InputError, one_line, unknown_name

if TYPE_CHECKING:
    from quboard.problems.base import Problem

KINDS = ("queens", "magic", "model")


def _kinds() -> tuple[str, ...]:
    return KINDS


def _solvers() -> list[str]:
    from quboard.engines.registry import registered

    return ["auto", *(solver.name for solver in registered())]


def _formulations() -> list[str]:
    return ["lines", "count", "reward", "spin"]


KIND = Argument(metavar="KIND", help="queens, magic or model.", autocompletion=_kinds)
SOURCE = Argument(metavar="N|FILE", help="A size, or a file; - is standard input.")
Kind = Annotated[str, KIND]
Source = Annotated[str, SOURCE]
Pins = Annotated[
    list[str] | None,
    Option(
        "--pin",
        metavar="ROW,COL[=VALUE]",
        help="A pinned queen or a clue, counted from 1. Repeatable.",
    ),
]
Blocks = Annotated[
    list[str] | None, Option("--block", metavar="ROW,COL", help="A cell with no queen. Repeatable.")
]
Json = Annotated[bool, Option("--json", help="Write the result as JSON.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="The most time to spend.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same run.")]
Solver = Annotated[
    str, Option(metavar="NAME", help="See: quboard solvers.", autocompletion=_solvers)
]
Solvers = Annotated[
    list[str] | None,
    Option(
        "--solver",
        metavar="NAME",
        help="Repeatable. By default, all that are ready, local and suited.",
        autocompletion=_solvers,
    ),
]
Full = Annotated[bool, Option("--full", help="Solve the whole model, however large.")]
Plot = Annotated[str | None, Option(metavar="FILE", help="Draw the board in a .png or .svg file.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Threads = Annotated[int | None, Option(metavar="N", help="Cores to use. By default, all.")]

_QUBO, _SAMPLER = "QUBO", "Sampler"
Formulation = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For queens: lines, count, reward or spin.",
        autocompletion=_formulations,
        rich_help_panel=_QUBO,
    ),
]
Formulations = Annotated[
    list[str] | None,
    Option(
        "--formulation",
        metavar="NAME",
        help="For queens: lines, count, reward or spin. Repeatable.",
        autocompletion=_formulations,
        rich_help_panel=_QUBO,
    ),
]
Weights = Annotated[
    list[str] | None,
    Option(
        "--weight",
        metavar="GROUP=VALUE",
        help="A penalty weight; the group all sets every one. Repeatable.",
        rich_help_panel=_QUBO,
    ),
]
Tight = Annotated[
    bool,
    Option(
        "--tight-weights",
        help="Take weights just above the smallest that are safe.",
        rich_help_panel=_QUBO,
    ),
]
SoftPin = Annotated[
    bool,
    Option("--soft-pin", help="Keep pinned variables, with a field of -5.", rich_help_panel=_QUBO),
]
SoftPinField = Annotated[
    float | None,
    Option(metavar="VALUE", help="As --soft-pin, with this field.", rich_help_panel=_QUBO),
]

Reads = Annotated[
    int | None, Option(metavar="R", help="How many reads to draw.", rich_help_panel=_SAMPLER)
]
Sweeps = Annotated[
    int | None, Option(metavar="N", help="Sweeps in a read.", rich_help_panel=_SAMPLER)
]
Topology = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The ideal chip: chimera, pegasus (default) or zephyr.",
        rich_help_panel=_SAMPLER,
    ),
]
Chip = Annotated[
    str | None,
    Option(metavar="NAME", help="A real chip, by D-Wave's name for it.", rich_help_panel=_SAMPLER),
]
ChainStrength = Annotated[
    float | None,
    Option(metavar="VALUE", help="In the Ising model's units.", rich_help_panel=_SAMPLER),
]
AnnealingTime = Annotated[
    float | None, Option(metavar="MICROSECONDS", help="For dwave-qpu.", rich_help_panel=_SAMPLER)
]
DryRun = Annotated[
    bool,
    Option(
        "--dry-run", help="Show qubits and access time, and send nothing.", rich_help_panel=_SAMPLER
    ),
]
PartSolver = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For decompose: the sampler of the parts.",
        autocompletion=_solvers,
        rich_help_panel=_SAMPLER,
    ),
]
PartSize = Annotated[
    int | None,
    Option(metavar="N", help="For decompose: variables in a part.", rich_help_panel=_SAMPLER),
]
Parts = Annotated[
    int | None,
    Option(metavar="N", help="For decompose: the most parts to sample.", rich_help_panel=_SAMPLER),
]

_SOLVER_OPTIONS = (
    "reads",
    "sweeps",
    "threads",
    "topology",
    "chip",
    "chain_strength",
    "annealing_time",
    "dry_run",
    "part_solver",
    "part_size",
    "parts",
)


def solver_options(parameters: dict[str, object]) -> dict[str, Any]:
    """Of a command's parameters, those that belong to its solver."""
    return {name: parameters[name] for name in _SOLVER_OPTIONS if name in parameters}


def soft_pin_field(soft_pin: bool, field: float | None) -> float | None:
    return -5.0 if soft_pin and field is None else field


def parse_weights(texts: list[str] | None) -> dict[str, float]:
    weights: dict[str, float] = {}
    for text in texts or ():
        group, equals, value = (part.strip() for part in text.rpartition("="))
        try:
            weight = float(value if group and equals else "")
        except ValueError:
            raise InputError(
                f"Cannot read --weight {text}. Write it as GROUP=VALUE, such as all=2.5."
            ) from None
        if group in weights and weights[group] != weight:
            raise InputError(f"The weight {group} is given twice. Keep one.")
        weights[group] = weight
    return weights


def _cells(flag: str, texts: list[str] | None, with_value: bool) -> list[list[int]]:
    number = r"\s*(-?[0-9]{1,18})\s*"
    pattern = f"{number},{number}" + f"={number}" * with_value
    cells = []
    for text in texts or ():
        if not (found := re.fullmatch(pattern, unicodedata.normalize("NFKC", text))):
            form = "ROW,COL=VALUE, such as 1,2=7" if with_value else "ROW,COL, such as 1,2"
            raise InputError(f"Cannot read {flag} {one_line(text, 40)}. Write it as {form}.")
        cells.append([int(part) for part in found.groups()])
    return cells


def problem_from(
    kind: str, source: str, pins: list[str] | None, blocks: list[str] | None
) -> "Problem":
    """The problem of a size or in a file, with the pins and blocks of the command line added."""
    from quboard.formats.boards import read
    from quboard.problems.magic import Magic
    from quboard.problems.queens import Queens

    if kind not in KINDS:
        raise unknown_name("problem", kind, KINDS)
    if (blocks and kind != "queens") or (pins and kind == "model"):
        raise InputError(f"{kind} takes no {'--block' if blocks else '--pin'}. Leave it out.")
    more_pins, more_blocks = (
        _cells("--pin", pins, kind == "magic"),
        _cells("--block", blocks, False),
    )
    if kind != "model" and re.fullmatch(r"[+-]?\d{1,4000}", source):
        return (
            Queens(int(source), more_pins, more_blocks)
            if kind == "queens"
            else Magic(int(source), more_pins)
        )
    problem = read(kind, source)
    if isinstance(problem, Queens) and (pins or blocks):
        return Queens(
            problem.n, problem.pins.tolist() + more_pins, problem.blocked.tolist() + more_blocks
        )
    if isinstance(problem, Magic) and pins:
        return Magic(problem.n, problem.pins.tolist() + more_pins)
    return problem
