"""The solver ``anneal``, which is two things: a search of the model and a sampler of its QUBO."""

from quboard.engines.anneal.model_search import solve, solve_problem
from quboard.engines.anneal.qubo_reads import Options, sample, sample_bqm
from quboard.engines.compiled import count_compiling_as_start_up

__all__ = ["Options", "sample", "sample_bqm", "solve", "solve_problem", "start"]


def start(backend: str) -> None:
    count_compiling_as_start_up()
