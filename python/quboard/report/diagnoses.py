"""The views of ``diff`` and ``explain``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quboard.errors import counted
from quboard.report.lines import nonzeros_by_family
from quboard.report.words import STATUS_STYLES, View, duration, line, paragraph

if TYPE_CHECKING:
    from quboard.studies.diff import Diff
    from quboard.studies.explain import Explanation

_VERDICT_STYLES = {"same": "green", "equivalent": "green", "different": "red", "unknown": "yellow"}
_MOST_LINES = 200


def diff(found: Diff) -> View:
    first, second = found.models
    heading = f"{first} and {second}: {found.verdict} ({duration(found.seconds)})"
    yield line(heading, _VERDICT_STYLES[found.verdict])
    yield from (line(f"  {difference}") for difference in found.differences)
    if found.witness is not None:
        yield line("A point that tells them apart, with the other variables at 0:")
        yield from map(paragraph, nonzeros_by_family(found.witness))
    yield line(found.detail)


def explanation(found: Explanation) -> View:
    heading = f"{found.problem}: {found.status} ({found.solver}, {duration(found.seconds)})"
    yield line(heading, STATUS_STYLES[found.status])
    if found.status == "feasible":
        yield line("It has a solution, so there is no conflict.")
    elif found.status == "infeasible" and not found.lines:
        yield line(f"The rules alone cannot be met: {found.problem.title} has no solution at all.")
    elif found.status == "infeasible":
        yield line(_claim(found))
        yield from _parts(found)
    if found.detail:
        yield line(found.detail, "" if found.minimal else "yellow")


def _claim(found: Explanation) -> str:
    sizes = [(len(found.rows), "constraint"), (len(found.bounds), "bound")]
    if found.puzzle is not None:
        sizes = [(len(found.bounds), "given")]
    parts = " and ".join(counted(size, noun) for size, noun in sizes if size)
    if len(found.lines) == 1:
        return f"{parts} cannot hold:"
    return f"{parts} cannot hold together" + (
        ", and none can be dropped:" if found.minimal else ":"
    )


def _parts(found: Explanation) -> View:
    yield from (line(f"  {text}") for text in found.lines[:_MOST_LINES])
    if len(found.lines) > _MOST_LINES:
        yield line(f"  and {len(found.lines) - _MOST_LINES:,} more, which --json lists")
