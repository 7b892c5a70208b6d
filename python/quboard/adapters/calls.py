"""What the adapters share: a tool's options go to ``quboard.solve``, and its log comes back."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import quboard
from quboard.core.solver import PROOFS
from quboard.engines import registry
from quboard.runtime.events import Log, listening

if TYPE_CHECKING:
    from quboard.core.problem import Problem
    from quboard.runs.result import Result

_SYNONYMS = {
    **dict.fromkeys(("mipgap", "mip_rel_gap", "ratiogap"), "gap"),
    "timelimit": "time_limit",
    "threads": "threads",
    "seed": "seed",
}
"""What scripts for other solvers call a keyword, in whichever case."""


def keywords_of(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of ``solve``. A later layer overrides an earlier, unless its value is None."""
    return {
        _SYNONYMS.get(str(name).lower(), str(name)): value
        for layer in layers
        for name, value in layer.items()
        if value is not None
    }


@contextmanager
def log_streams(to_screen: bool, path: str | None) -> Iterator[list[TextIO]]:
    """Where a tool's user wants the log: on standard output, in a file, both or neither."""
    with ExitStack() as files:
        streams = [sys.stdout] if to_screen else []
        if path:
            streams.append(files.enter_context(Path(path).open("w", encoding="utf-8")))
        yield streams


def solve_for_tool(
    problem: Problem, keywords: Mapping[str, Any], streams: Sequence[TextIO] = ()
) -> Result:
    """Solve, and write the solver's log and then the result to each of the tool's streams."""

    def write(text: str) -> None:
        for stream in streams:
            stream.write(text)
            stream.flush()

    # To other solvers, no threads means as many as there are cores.
    keywords = {**keywords, "threads": keywords.get("threads") or None}
    solver = keywords.get("solver", "auto")
    if solver == "auto" or registry.find(solver).proves:
        # In these tools a proof takes as long as it takes, unless a limit is given.
        keywords = {"time_limit": math.inf, **keywords}
    if not streams:
        return quboard.solve(problem, **keywords)
    with listening(lambda log: write(log.text), Log):
        result = quboard.solve(problem, **{"log": True, **keywords})
    write(f"{result}\n")
    return result


def ending(result: Result) -> str:
    """What was proved, or else why the run stopped. Other tools have one status for both."""
    return result.status if result.status in PROOFS else result.stop


def solutions_of(result: Result) -> list[tuple[Any, float | None]]:
    """Each solution and its objective, best first."""
    if result.solutions:
        return [(each.solution, each.objective) for each in result.solutions]
    return [(result.solution, result.objective)] if result.checked else []
