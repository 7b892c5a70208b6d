"""The layouts in which solvers write a solution, each read into names and values as written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from quboard.errors import InputError, shown

Entry = tuple[int | None, str, object]
"""A line's number where there is one, a variable's name, and its value as written."""


@dataclass(frozen=True)
class Listing:
    """What a solution file lists."""

    entries: list[Entry]
    from_solver: bool = True
    """Whether integers may be off by the solver's tolerance."""
    omits_zeros: bool = False
    named: bool = True
    """False where the values come without names, in the order of the model's variables."""


_CBC_STATUS = re.compile(r"(?P<status>[A-Z].*?) - objective value\s+\S+")
_CBC_LINE = re.compile(r"(?:\*\*)?\s*(?P<index>[0-9]+)\s+(?P<name>.+?)\s+(?P<value>\S+)\s+\S+")
_SCIP_LINE = re.compile(r"(?P<name>.+?)\s+(?P<value>\S+)(?:\s+\(obj:[^)]*\))?")
_HIGHS_COLUMNS = re.compile(r"# Columns (?P<count>-?[0-9]{1,15})(?P<sparse> sparse)?")
_HIGHS_LINE = re.compile(r"(?P<name>.+?)\s+(?P<value>\S+)")
_HIGHS_SPARSE_LINE = re.compile(r"(?P<name>.+?)\s+(?P<value>\S+)\s+[0-9]+")
_HIGHS_TABLE_LINE = re.compile(
    r"[0-9]+\s+(?:[A-Z]{2}\s+)?\S+\s+\S+\s+(?P<value>[-+0-9.e]+)\s+(?:[-+0-9.e]+\s+)?"
    r"(?:(?:Integer|Continuous)\s+)?(?P<name>.+)"
)
_GLPK_TABLE_LINE = re.compile(
    r"[0-9]+\s+(?P<name>\S+)\s+(?:(?:\*|B|N[LUFS])\s+)?(?P<value>[-+0-9.e]+)(?:\s.*)?"
)


def no_solution(name: str, status: object) -> InputError:
    """The error for a result that has a status and no point."""
    return InputError(
        f"{name} holds no solution: its status is {shown(status)}. Give a file that holds one."
    )


def json_listing(record: Any, name: str) -> Listing:
    """Gurobi's JSON, Quboard's result, or an object from name to value."""
    if isinstance(record, dict) and isinstance(record.get("SolutionInfo"), dict):
        return _gurobi_json(record, name)
    if isinstance(record, dict) and not isinstance(record.get("solution", 0), int | float):
        if record["solution"] is None:
            raise no_solution(name, record.get("status", "unknown"))
        record = record["solution"]
    if not isinstance(record, dict):
        raise InputError(
            f'{name} does not name its values. Give an object such as {{"x": 1, "y": 0}}.'
        )
    return Listing([(None, key, value) for key, value in record.items()], from_solver=False)


def _gurobi_json(record: dict[str, Any], name: str) -> Listing:
    info, listed = record["SolutionInfo"], record.get("Vars", [])
    if not listed and "ObjVal" not in info:
        raise no_solution(name, f"Gurobi's {info.get('Status')}")
    if not isinstance(listed, list) or not all(
        isinstance(entry, dict) and "VarName" in entry for entry in listed
    ):
        raise InputError(f"{name} does not name its variables. Have Gurobi write a .sol file.")
    entries: list[Entry] = [(None, str(entry["VarName"]), entry.get("X")) for entry in listed]
    return Listing(entries, omits_zeros=True)


def solver_listing(lines: list[str], name: str) -> Listing | None:
    """What a file of HiGHS, SCIP, Cbc or GLPK lists, or None if these stripped lines are none."""
    first = next((line for line in lines if line), "")
    layouts: list[tuple[object, Callable[[list[str], str], Listing]]] = [
        (first == "Model status", _highs),
        (first == "Columns", _highs_table),
        (first.endswith("for primal or dual solution or basis"), _highs_bare),
        (first.startswith("c Problem:"), _glpk_bare),
        (first.startswith("Problem:") and any(x.startswith("Status:") for x in lines), _glpk_table),
        (first.startswith(("solution status:", "objective value:", "=obj=", "=infeas=")), _scip),
        (first == "no solution available", _scip),
        (_CBC_STATUS.fullmatch(first), _cbc),
    ]
    return next((read(lines, name) for fits, read in layouts if fits), None)


def _matches(
    lines: list[str], span: range, layout: re.Pattern[str], name: str
) -> Iterator[tuple[int, re.Match[str]]]:
    for k in span:
        if found := layout.fullmatch(lines[k]):
            yield k + 1, found
        elif lines[k]:
            raise InputError(
                f"{name}, line {k + 1}: this is not a variable with its value. "
                "Give the file as the solver wrote it."
            )


def _entries(lines: list[str], span: range, layout: re.Pattern[str], name: str) -> list[Entry]:
    return [(k, found["name"], found["value"]) for k, found in _matches(lines, span, layout, name)]


def _cut_short(name: str) -> InputError:
    return InputError(f"{name} is cut short. Get the whole file.")


def _after(lines: list[str], start: str) -> str:
    """The rest of the first line that starts so."""
    return next((x.removeprefix(start).strip() for x in lines if x.startswith(start)), "unknown")


def _highs(lines: list[str], name: str) -> Listing:
    for k, line in enumerate(lines):
        if line == "# Dual solution values":
            break
        if heading := _HIGHS_COLUMNS.fullmatch(line):
            count = int(heading["count"])
            sparse = count <= 0 or bool(heading["sparse"])
            span = range(k + 1, min(k + 1 + abs(count), len(lines)))
            entries = _entries(lines, span, _HIGHS_SPARSE_LINE if sparse else _HIGHS_LINE, name)
            if len(entries) < abs(count):
                raise _cut_short(name)
            return Listing(entries, omits_zeros=sparse)
    raise no_solution(name, [*filter(None, lines), "unknown"][1])


def _highs_table(lines: list[str], name: str) -> Listing:
    if "Rows" not in lines:
        raise _cut_short(name)
    span = range(lines.index("Columns") + 2, lines.index("Rows"))
    status = _after(lines, "Model status:")
    if (span and not _HIGHS_TABLE_LINE.fullmatch(lines[span[0]])) or "nfeasible" in status:
        raise no_solution(name, status)
    return Listing(_entries(lines, span, _HIGHS_TABLE_LINE, name))


def _highs_bare(lines: list[str], name: str) -> Listing:
    if "T Primal solution" not in lines:
        raise no_solution(name, "unknown")
    if "Columns" not in lines or "Rows" not in lines:
        raise _cut_short(name)
    span = range(lines.index("Columns") + 1, lines.index("Rows"))
    return Listing([(k + 1, "", lines[k].split()[0]) for k in span if lines[k]], named=False)


def _require_glpk_solution(status: str, name: str) -> None:
    if status.removeprefix("INTEGER ") not in ("OPTIMAL", "NON-OPTIMAL", "FEASIBLE"):
        raise no_solution(name, status)


def _glpk_bare(lines: list[str], name: str) -> Listing:
    _require_glpk_solution(_after(lines, "c Status:"), name)
    if "e o f" not in lines:
        raise _cut_short(name)
    # A basic solution has each column's status before its value.
    place = 3 if _after(lines, "s ").startswith("bas") else 2
    columns = [(k, line.split()) for k, line in enumerate(lines, 1) if line.startswith("j ")]
    return Listing([(k, "", "".join(words[place:][:1])) for k, words in columns], named=False)


def _glpk_table(lines: list[str], name: str) -> Listing:
    _require_glpk_solution(_after(lines, "Status:"), name)
    if "End of output" not in lines:
        raise _cut_short(name)
    lines = [*lines, "", "", ""]
    start = next((k + 2 for k, x in enumerate(lines) if "Column name" in x), len(lines) - 1)
    span = range(start, lines.index("", start))
    for k in span:
        # A long name has a line to itself.
        if len(lines[k].split()) == 2:
            lines[k], lines[k + 1] = f"{lines[k]} {lines[k + 1]}", ""
    return Listing(_entries(lines, span, _GLPK_TABLE_LINE, name))


def _scip(lines: list[str], name: str) -> Listing:
    starts = [k for k, line in enumerate(lines) if line.startswith(("objective value:", "=obj="))]
    if not starts:
        raise no_solution(name, _after(lines, "solution status:"))
    span = range(starts[0] + 1, len(lines))
    return Listing(_entries(lines, span, _SCIP_LINE, name), omits_zeros=True)


def _cbc(lines: list[str], name: str) -> Listing:
    start = next(k for k, line in enumerate(lines) if line)
    status = lines[start].partition(" - objective value")[0]
    if not status.startswith(("Optimal", "Stopped")) or "no integer solution" in status:
        raise no_solution(name, status)
    entries: list[Entry] = []
    for k, found in _matches(lines, range(start + 1, len(lines)), _CBC_LINE, name):
        # Where the rows are printed too, they come first, and the count starts again after them.
        if found["index"] == "0":
            entries.clear()
        entries.append((k, found["name"], found["value"]))
    return Listing(entries, omits_zeros=True)
