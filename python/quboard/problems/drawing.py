"""Matrices as pictures, at any size and with users' labels as plain text."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from quboard.core.exact import Array
from quboard.errors import shown

INK = "#1d2733"
_PIXELS = 250
_LABELLED = 40


def short_label(label: Hashable) -> str:
    """A label, cut to fit a picture. Draw it with ``parse_math=False``."""
    return shown(label, 14)


def show_matrix(
    axes: Any, size: int, first: Array, second: Array, values: Array, meaning: str
) -> None:
    """Show each value at (first, second) and at (second, first). Large sizes go by blocks."""
    pixels = min(size, _PIXELS)
    block = np.arange(size) * pixels // size
    image = np.bincount(block[first] * pixels + block[second], values, pixels * pixels)
    image = image.reshape(pixels, pixels)
    members = np.bincount(block)
    image = (image + image.T) / np.outer(members, members)
    # A few large entries would leave all others white.
    sizes = np.abs(image[image != 0])
    top = float(np.quantile(sizes, 0.98, method="higher")) if len(sizes) else 1.0
    picture = axes.imshow(
        image,
        cmap="RdBu_r",
        vmin=-top,
        vmax=top,
        extent=(0, size, size, 0),
        interpolation="nearest",
    )
    axes.figure.colorbar(
        picture,
        ax=axes,
        shrink=0.7,
        extend="both" if sizes.max(initial=0) > top else "neither",
        label=meaning if pixels == size else f"mean {meaning} in a block",
    )
    axes.set(xticks=[], yticks=[])


def label_ticks(axes: Any, labels: Sequence[Hashable], order: Array) -> None:
    """Name a matrix's lines and columns, which stand in ``order``, if there is room."""
    if len(order) > _LABELLED:
        return
    names = [short_label(labels[k]) for k in order.tolist()]
    places = np.arange(len(order)) + 0.5
    style = {"parse_math": False, "fontsize": 9 if len(order) <= 20 else 6}
    upright = len(order) * max(map(len, names)) <= 40
    axes.set_xticks(places, names, rotation=0 if upright else 90, **style)
    axes.set_yticks(places, names, **style)
    axes.tick_params(length=0)
