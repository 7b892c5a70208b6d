"""One result as plain lines: its heading, and its solution in full or cut to a screen."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from quboard.core.variables import group_name
from quboard.errors import counted, one_line, printable
from quboard.report import words
from quboard.report.words import duration, number

if TYPE_CHECKING:
    from quboard.core.abilities import BrokenSoft
    from quboard.core.problem import Solution
    from quboard.runs.result import Result

STOPS = {
    "time_limit": "the time limit came first",
    "target": "stopped at the target",
    "gap": "stopped at the gap",
    "on_solution": "stopped by on_solution",
    "running": "the search goes on",
    "gave_up": "nothing was found, which proves nothing",
    "dry_run": "dry run, nothing was sent",
}
_SHOWN_FAMILIES, _SHOWN_CHARACTERS = 12, 1200
_SHOWN_SOFT = 10


def heading(found: Result) -> list[str]:
    """What was found and how."""
    first = (
        f"{found.problem}: {found.status} by {found.solver} ({found.method}, seed {found.seed}) "
        f"in {duration(found.seconds)}"
    )
    lines = [f"{first}, checked" if found.checked else first]
    if found.info.get("simulated"):
        lines.append(f"{found.solver} is {words.SIMULATION}")
    if found.startup_seconds >= words.NOTABLE_START_UP:
        lines.append(words.start_up(found.startup_seconds))
    lines += [_values(found), STOPS.get(found.stop, ""), found.detail, _pool(found)]
    lines.append("; ".join(f"{key}: {value}" for key, value in words.facts(found.info).items()))
    return [printable(each) for each in lines if each]


def _values(found: Result) -> str:
    parts = [] if found.objective is None else [f"objective {number(found.objective)}"]
    if found.status != "solved" and found.bound is not None:
        parts.append(f"bound {found.bound:.10g}")
    if found.status != "solved" and found.gap is not None:
        parts.append(f"gap {words.share(found.gap)}")
    if found.status == "feasible" and found.history:
        parts.append(f"found after {duration(found.seconds_to_best)}")
    return ", ".join(parts)


def _pool(found: Result) -> str:
    if not found.solutions:
        return ""
    pool = f"a pool of {counted(len(found.solutions), 'solution')}"
    if not found.problem.optimises:
        return pool
    return f"{pool}, {'' if found.solutions_proved else 'not '}proved the best"


def further_solutions(found: Result) -> Iterator[tuple[str, Solution]]:
    """A pool's solutions after the first, each with its title."""
    for place, answer in enumerate(found.solutions[1:], 2):
        value = "" if answer.objective is None else f", objective {number(answer.objective)}"
        yield f"solution {place}{value}", answer.solution


def file_lines(found: Result) -> Iterator[str]:
    """A result for a file or a pipe: whole, and in a form that verify reads."""
    yield from (f"# {text}" for text in heading(found))
    yield from (f"# {text}" for text in soft_lines(found.broken_soft, most=None))
    if found.solution is not None:
        yield from found.problem.solution_lines(found.solution)
    for title, solution in further_solutions(found):
        # As comments, so that the file is still one solution.
        text = "\n".join([title, *found.problem.solution_lines(solution)])
        yield from (f"# {each}" for each in text.split("\n"))


def soft_lines(broken: Sequence[BrokenSoft], most: int | None = _SHOWN_SOFT) -> Iterator[str]:
    """The broken soft constraints with their prices, or the ``most`` expensive of them."""
    if broken:
        price = number(math.fsum(each.price for each in broken))
        yield f"{counted(len(broken), 'soft constraint')} broken, at a price of {price}:"
    for each in broken[:most]:
        name = printable(one_line(each.name, 200))
        yield f"  {name}: off by {number(each.violation)}, price {number(each.price)}"
    if most is not None and len(broken) > most:
        yield f"  and {len(broken) - most:,} more, which --json lists"


def nonzeros_by_family(solution: Mapping[Any, Any]) -> Iterator[str]:
    """A line for each family of variables, with the members that are not zero."""
    families: dict[str, list[str]] = {}
    sizes: dict[str, int] = {}
    for label, value in solution.items():
        family = _family_of(label)
        sizes[family] = sizes.get(family, 0) + 1
        if value:
            families.setdefault(family, []).append(f"{label}={number(value)}")
    alone = [members[0] for name, members in families.items() if sizes[name] == 1]
    rows = [
        (f"{name} ({len(m):,} of {sizes[name]:,}): ", m)
        for name, m in families.items()
        if sizes[name] > 1
    ]
    if alone:
        rows.append(("", alone))
    room, is_cut = _SHOWN_CHARACTERS // min(max(len(rows), 1), _SHOWN_FAMILIES), False
    for title, members in rows[:_SHOWN_FAMILIES]:
        fitting = max(1, room // (len(members[0]) + 2))
        is_cut |= len(members) > fitting
        yield title + words.listed(members, fitting)
    if len(rows) > _SHOWN_FAMILIES:
        yield f"and {counted(len(rows) - _SHOWN_FAMILIES, 'more family', 'more families')}"
    if is_cut or len(rows) > _SHOWN_FAMILIES:
        yield "--json gives every value."
    if not rows:
        yield "Every variable is 0."


def _family_of(label: Any) -> str:
    """x, for ``x[1,2]``, for JuMP's ``x_1,2_`` and for dimod's ``("x", 1, 2)``."""
    if isinstance(label, str):
        return group_name(label.replace(",", "_"))
    named = isinstance(label, tuple) and label and isinstance(label[0], str)
    return str(label[0]) if named else "variables"
