"""Draw a cut: a small graph as two facing sides, and a large one as its sorted matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from quboard.core.exact import Array
from quboard.errors import counted
from quboard.formats.pairs import Pairs
from quboard.problems.drawing import INK, short_label, show_matrix

_DRAWN_NODES, _DRAWN_EDGES = 100, 600
_SIDES = "#0b63c5", "#e07b00"
_CUT, _UNCUT = "#1b7f5c", "#b4b9c0"


def draw_cut(axes: Any, edges: Pairs, sides: Array) -> None:
    """Draw the graph with each node on its side, 0 or 1."""
    cut = sides[edges.first] != sides[edges.second]
    if len(sides) <= _DRAWN_NODES and len(cut) <= _DRAWN_EDGES:
        _draw_graph(axes, edges, sides, cut)
    else:
        _draw_matrix(axes, edges, sides)
    axes.set_xlabel(f"cut: {np.count_nonzero(cut):,} of {counted(len(cut), 'edge')}")


def _angles(sides: Array) -> Array:
    """Places on a circle, top to bottom: side 0 on the left arc, and side 1 on the right."""
    angles = np.empty(len(sides))
    for side, direction in ((0, 1), (1, -1)):
        count = np.count_nonzero(sides == side)
        downward = 0.2 + (np.pi - 0.4) * (np.arange(count) + 0.5) / max(count, 1)
        angles[sides == side] = np.pi / 2 + direction * downward
    return angles


def _draw_graph(axes: Any, edges: Pairs, sides: Array, cut: Array) -> None:
    angles = _angles(sides)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    thickest = 2.5 if len(cut) <= 60 else 1.0
    widths = thickest * (
        0.25 + 0.75 * np.abs(edges.values) / np.abs(edges.values).max(initial=1e-300)
    )
    segments = np.stack([places[edges.first], places[edges.second]], axis=1)
    negative = edges.values < 0
    for chosen, colour in ((~cut, _UNCUT), (cut, _CUT)):
        for signed, style in ((chosen & ~negative, "solid"), (chosen & negative, "dashed")):
            lines = LineCollection(
                list(segments[signed]), linewidths=widths[signed], colors=colour, linestyles=style
            )
            if signed.any():
                axes.add_collection(lines)
    crowd = int(np.bincount(sides).max())
    axes.scatter(*places.T, s=min(120, 1200 / crowd), c=np.array(_SIDES)[sides], zorder=3)
    names = [short_label(label) for label in edges.labels]
    for name, side, angle, place in zip(names, sides, angles, places, strict=True):
        outward = np.degrees(angle) - (0 if side else 180)
        axes.text(
            *(1.07 * place),
            name,
            parse_math=False,
            color=INK,
            size=min(10, 300 / crowd),
            rotation=outward if crowd > 8 else 0,
            rotation_mode="anchor",
            ha="left" if side else "right",
            va="center",
        )
    reach = 1.15 + 0.04 * max(map(len, names))
    axes.set(xlim=(-reach, reach), ylim=(-reach - 0.15, reach), xticks=[], yticks=[], aspect=1)
    axes.spines[:].set_visible(False)
    _add_legend(axes, any_negative=bool(negative.any()))


def _add_legend(axes: Any, *, any_negative: bool) -> None:
    keys = [
        Line2D([], [], color=_SIDES[0], marker="o", linestyle="", label="side 0"),
        Line2D([], [], color=_SIDES[1], marker="o", linestyle="", label="side 1"),
        Line2D([], [], color=_CUT, label="cut"),
        Line2D([], [], color=_UNCUT, label="not cut"),
    ]
    if any_negative:
        keys.append(Line2D([], [], color=INK, linestyle="dashed", label="negative"))
    axes.legend(handles=keys, loc="lower center", ncols=len(keys), frameon=False, fontsize=8)


def _draw_matrix(axes: Any, edges: Pairs, sides: Array) -> None:
    size, border = len(sides), int(np.count_nonzero(sides == 0))
    place = np.argsort(np.argsort(sides, kind="stable"))
    show_matrix(axes, size, place[edges.first], place[edges.second], edges.values, "weight")
    axes.axhline(border, color=INK, linewidth=1)
    axes.axvline(border, color=INK, linewidth=1)
    middles = [border / 2, (border + size) / 2]
    names = [f"side {side}: {counted(n, 'node')}" for side, n in enumerate((border, size - border))]
    axes.set_xticks(middles, names)
    axes.set_yticks(middles, ["side 0", "side 1"], rotation=90, va="center")
    axes.tick_params(length=0)
