"""Numbers, facts and tables, put the same way in every view."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from quboard.errors import printable

SIMULATION = "a simulation in software, not a quantum chip"


def line(text: object, style: str = "") -> Text:
    return Text(printable(text), style=style)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for scale, unit in ((1e-6, "µs"), (1e-3, "ms")):
        if 0 < seconds < 999.5 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds:.2f} s"


def number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, list):
        return ", ".join(map(number, value))
    return "-" if value is None else str(value)


def weights(values: Mapping[str, float]) -> str:
    return ", ".join(f"{group}={number(weight)}" for group, weight in values.items())


def solver_name(name: str, info: Mapping[str, Any]) -> str:
    return f"{name} (simulation)" if info.get("simulated") else name


def facts(info: Mapping[str, Any]) -> dict[str, str]:
    """A solver's own facts, worded."""
    return {
        key.removesuffix("_seconds").replace("_", " ") + " time" * key.endswith("_seconds"): (
            duration(value)
            if key.endswith("_seconds")
            else f"{value:.4g}"
            if key == "chain_strength"
            else number(value)
        )
        for key, value in info.items()
        if value is not None
        and key not in ("simulated", "dry_run", "graph_id", "gap", "relative_gap")
    }


def qubo_summary(described: Mapping[str, Any]) -> str:
    parts = [f"{described['variables']:,} variables"]
    if described.get("slack_bits"):
        parts[0] += f" ({described['slack_bits']:,} slack)"
    parts += [f"{described[key]:,} {key}" for key in ("couplers", "rows") if key in described]
    if "coefficient_range" in described:
        least, most = described["coefficient_range"]
        parts.append(f"coefficients {least:.4g} to {most:.4g} (ratio {most / least:.3g})")
    return ", ".join(parts)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headings))
    for heading in headings:
        grid.add_column(line(heading), overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else line(cell) for cell in row))
    return grid
