"""The arguments and flags that commands share, alone and in groups."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from quboard import limits
from quboard.cli import values
from quboard.errors import InputError
from quboard.problems import registry

if TYPE_CHECKING:
    from quboard.core.problem import Problem

PROBLEM, QUBO, SOLVER, OUTPUT = "Problem", "QUBO", "Solver", "Output"
"""The panels of --help."""
_SOFT_PIN_FIELD = -5.0


def _solvers() -> list[str]:
    from quboard.engines.registry import registered

    return ["auto", *(solver.name for solver in registered())]


def _formulations() -> list[str]:
    from quboard.transforms.formulate import FORMULATIONS

    own = (name for kind in registry.kinds() for name in registry.find(kind).formulations)
    return [*own, *FORMULATIONS]


def flag(panel: str, metavar: str, help: str, *names: str, **more: Any) -> Any:
    """An option that takes a value."""
    return Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **more)


def switch(panel: str, name: str, help: str) -> Any:
    """An option that takes none."""
    return Option(name, help=help, rich_help_panel=panel, show_default=False)


KIND = Argument(
    metavar="KIND",
    help="queens, magic, model, qubo, maxcut or qap.",
    autocompletion=registry.kinds,
)
SOURCE = Argument(metavar="N|FILE", help="A puzzle's size, or a file; - is standard input.")
Kind = Annotated[str, KIND]
Json = Annotated[bool, switch(OUTPUT, "--json", "Write the result as JSON.")]
Plot = Annotated[str | None, flag(OUTPUT, "FILE", "Draw the solution in a .png or .svg file.")]
TimeLimit = Annotated[float, flag(SOLVER, "SECONDS", "The most time to spend.")]
Seed = Annotated[int, flag(SOLVER, "N", "The same seed gives the same run.")]
_SOLVER_HELP = "A name from quboard solvers, or a dimod sampler as package.module:Class."
Solver = Annotated[str, flag(SOLVER, "NAME", _SOLVER_HELP, autocompletion=_solvers)]
Solvers = Annotated[
    list[str] | None,
    flag(SOLVER, "NAME", f"{_SOLVER_HELP} Repeatable.", "--solver", autocompletion=_solvers),
]
Full = Annotated[bool, switch(SOLVER, "--full", "Solve a puzzle's whole model, however large.")]
Scheduler = Annotated[str | None, flag(SOLVER, "ADDRESS", "Run on this Dask scheduler.")]
Threads = Annotated[int | None, flag(SOLVER, "N", "Cores to use. By default, all.")]
Topology = Annotated[
    str | None, flag(SOLVER, "NAME", "The ideal chip: chimera, pegasus (default) or zephyr.")
]
Chip = Annotated[str | None, flag(SOLVER, "NAME", "A real chip, by D-Wave's name for it.")]
_FORMULATION_HELP = "For queens: lines, count, reward or spin. For a model: penalty or slack-free."
Formulations = Annotated[
    list[str] | None,
    flag(
        QUBO,
        "NAME",
        f"{_FORMULATION_HELP} Repeatable.",
        "--formulation",
        autocompletion=_formulations,
    ),
]
Tight = Annotated[
    bool, switch(QUBO, "--tight-weights", "Take weights just above the smallest that are safe.")
]


@dataclass(frozen=True)
class ProblemFlags:
    """What a problem's family takes besides its size or file."""

    pins: Annotated[
        list[str] | None,
        flag(PROBLEM, "ROW,COL[=VALUE]", "A pinned queen or a clue, from 1. Repeatable.", "--pin"),
    ] = None
    blocks: Annotated[
        list[str] | None, flag(PROBLEM, "ROW,COL", "A cell with no queen. Repeatable.", "--block")
    ] = None
    layout: Annotated[
        str | None,
        flag(
            PROBLEM,
            "NAME",
            "A QUBO file's: qbsolv, coo, orlib, biqmac, qs or matrix. A graph's: gset, edges or "
            "matrix.",
        ),
    ] = None
    maximise: Annotated[bool, switch(PROBLEM, "--maximise", "Maximise a QUBO file.")] = False
    minimise: Annotated[bool, switch(PROBLEM, "--minimise", "Minimise a QUBO file.")] = False

    def arguments(self) -> dict[str, Any]:
        """The keywords of ``read``."""
        if self.maximise and self.minimise:
            raise InputError("--maximise and --minimise contradict each other. Keep one.")
        return {
            "pins": values.cells("--pin", self.pins),
            "blocked": values.cells("--block", self.blocks),
            "layout": self.layout,
            "maximise": self.maximise if self.maximise or self.minimise else None,
        }

    def words(self) -> list[str]:
        """These flags as they were given."""
        given = [f"--pin={text}" for text in self.pins or ()]
        given += [f"--block={text}" for text in self.blocks or ()]
        if self.layout:
            given.append(f"--layout={self.layout}")
        if self.maximise or self.minimise:
            given.append("--maximise" if self.maximise else "--minimise")
        return given

    def read(self, kind: str, source: str) -> "Problem":
        return registry.read(kind, source, **self.arguments())


@dataclass(frozen=True, kw_only=True)
class NamedProblem(ProblemFlags):
    """Those, with the arguments that name one problem."""

    kind: Kind
    source: Annotated[str, SOURCE]

    def problem(self) -> "Problem":
        return self.read(self.kind, self.source)


@dataclass(frozen=True, kw_only=True)
class NamedPuzzle(NamedProblem):
    """The same, for a command that takes only the puzzles."""

    kind: Annotated[str, Argument(metavar="KIND", help="queens or magic.")]


class Keywords:
    """Flags that a study takes as keywords of the same names."""

    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Limits(Keywords):
    time_limit: TimeLimit = 60
    seed: Seed = 0

    def __post_init__(self) -> None:
        limits.positive("The time limit", self.time_limit, limits.SECONDS)


@dataclass(frozen=True)
class QuboFlags(Keywords):
    """How a problem becomes a QUBO."""

    weights: Annotated[
        list[str] | None,
        flag(QUBO, "GROUP=VALUE", "A penalty weight; all sets every one. Repeatable.", "--weight"),
    ] = None
    encoding: Annotated[
        list[str] | None,
        flag(
            QUBO,
            "[NAME=]KIND",
            "How integers become bits: binary, unary, one-hot or domain-wall. Repeatable.",
            "--encoding",
        ),
    ] = None
    step: Annotated[
        list[str] | None,
        flag(QUBO, "[NAME=]VALUE", "The grid of a continuous variable. Repeatable.", "--step"),
    ] = None

    def keywords(self) -> dict[str, Any]:
        weight_form, step_form = "GROUP=VALUE, such as all=2.5", "NAME=VALUE, such as flow=0.5"
        return super().keywords() | {
            "weights": values.by_name("--weight", self.weights, float, weight_form, bare=False),
            "encoding": values.by_name("--encoding", self.encoding, str, "NAME=unary", bare=True),
            "step": values.by_name("--step", self.step, float, step_form, bare=True),
        }


@dataclass(frozen=True)
class _FormulationFlag:
    formulation: Annotated[
        str | None, flag(QUBO, "NAME", _FORMULATION_HELP, autocompletion=_formulations)
    ] = None


@dataclass(frozen=True)
class OneQuboFlags(QuboFlags, _FormulationFlag):
    """Those, after the name of one formulation."""


@dataclass(frozen=True)
class TightQuboFlags(OneQuboFlags):
    tight: Tight = False


@dataclass(frozen=True)
class SoftPinFlags:
    soft_pin: Annotated[
        bool, switch(QUBO, "--soft-pin", "Keep pinned variables, with a field of -5.")
    ] = False
    soft_pin_field: Annotated[
        float | None, flag(QUBO, "VALUE", "As --soft-pin, with this field.")
    ] = None

    @property
    def field(self) -> float | None:
        if self.soft_pin and self.soft_pin_field is None:
            return _SOFT_PIN_FIELD
        return self.soft_pin_field


@dataclass(frozen=True)
class SolverFlags(Keywords):
    """A solver's options. ``--option`` reaches any, and the common ones have flags too."""

    options: Annotated[
        list[str] | None,
        flag(SOLVER, "[SOLVER.]KEY=VALUE", "A solver's own option. Repeatable.", "--option"),
    ] = None
    threads: Threads = None
    reads: Annotated[int | None, flag(SOLVER, "N", "How many reads to draw.")] = None
    sweeps: Annotated[int | None, flag(SOLVER, "N", "Sweeps in a read.")] = None
    paid_jobs: Annotated[
        int | None, flag(SOLVER, "N", "The most jobs to send to D-Wave, in all.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        own_flags = {name: value for name, value in vars(self).items() if name != "options"}
        return values.solver_options(self.options, own_flags)


@dataclass(frozen=True)
class DWaveFlags(SolverFlags):
    """Those, and the options of D-Wave's solvers."""

    topology: Topology = None
    chip: Chip = None
    embedding: Annotated[str | None, flag(SOLVER, "FILE", "One that embed saved.")] = None
    chain_strength: Annotated[
        float | None, flag(SOLVER, "VALUE", "In the Ising model's units.")
    ] = None
    annealing_time: Annotated[float | None, flag(SOLVER, "MICROSECONDS", "For dwave-qpu.")] = None
    dry_run: Annotated[
        bool, switch(SOLVER, "--dry-run", "Show qubits and access time, and send nothing.")
    ] = False
    part_solver: Annotated[
        str | None,
        flag(SOLVER, "NAME", "For decompose: the sampler of the parts.", autocompletion=_solvers),
    ] = None
    part_size: Annotated[int | None, flag(SOLVER, "N", "For decompose: variables in a part.")] = (
        None
    )
    parts: Annotated[int | None, flag(SOLVER, "N", "For decompose: the most parts.")] = None


def together(*groups: Keywords | dict[str, Any], **named: Any) -> dict[str, Any]:
    """Keywords for one call. An --option may not name what has a flag of its own."""
    merged = {name: value for name, value in named.items() if value is not None}
    for group in (each.keywords() if isinstance(each, Keywords) else each for each in groups):
        if repeated := merged.keys() & group.keys():
            raise InputError(f"{min(repeated)} is given as --option, and has a flag. Use the flag.")
        merged |= group
    return merged
