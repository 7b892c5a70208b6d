"""A model's Variables, and the Families that name variables and rows."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from quboard.core.exact import Array, rational
from quboard.core.tolerance import tolerance, unit_beside
from quboard.limits import INTEGRALITY


@dataclass(frozen=True)
class Family:
    """Variables or rows under one name, indexed from 1 (``x[2,3]``) or with names of their own.

    Args:
        name: What they have in common, such as ``x``.
        shape: How far each index runs.
        members: Their own names, in order, if they have such.
    """

    name: str
    shape: tuple[int, ...]
    members: Sequence[str] | None = None

    @classmethod
    def named(cls, name: str, members: Sequence[str]) -> Family:
        return cls(name, (len(members),), tuple(members))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def indices(self) -> list[tuple[int, ...]]:
        """Every member's index, in order."""
        grid = np.indices(self.shape).reshape(len(self.shape), len(self)) + 1
        return list(zip(*grid.tolist(), strict=True))

    def names(self) -> list[str]:
        """Every member's name, in order."""
        if self.members is not None:
            return list(self.members)
        return [f"{self.name}[{','.join(map(str, index))}]" for index in self.indices()]


def group_name(name: str) -> str:
    """A row's or variable's name without its index: ``room`` for ``room[3]`` or ``room_3``."""
    return name.partition("[")[0].partition("(")[0].rstrip("0123456789_#.") or name


def unused_stem(stem: str, names: Sequence[str]) -> str:
    """The stem, with underscores until none of the names is ``stem[...]``."""
    while any(name.startswith(f"{stem}[") for name in names):
        stem += "_"
    return stem


@dataclass(frozen=True, eq=False)
class Variables:
    """A model's variables: their names, their bounds, and which of them are integers.

    An integer's bounds are whole or infinite. A binary is an integer between 0 and 1.

    Args:
        family: Their names.
        lower: Each one's lower bound, or ``-inf``.
        upper: Each one's upper bound, or ``inf``.
        integer: Whether each is an integer.
        own_labels: The user's labels, where they are not the names: dimod takes numbers and tuples
            too.
    """

    family: Family
    lower: Array
    upper: Array
    integer: Array
    own_labels: Sequence[Hashable] | None = None

    @classmethod
    def binaries(
        cls, family: Family, *, ones: Array | None = None, zeros: Array | None = None
    ) -> Variables:
        """Binaries, of which those at ``ones`` are fixed at 1 and the others at ``zeros`` at 0."""
        lower, upper = np.zeros(len(family)), np.ones(len(family))
        if zeros is not None:
            upper[zeros] = 0
        if ones is not None:
            lower[ones] = upper[ones] = 1
        return cls(family, lower, upper, np.ones(len(family), bool))

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        lower: Array,
        upper: Array,
        integer: Array,
        own_labels: Sequence[Hashable] | None = None,
    ) -> Variables:
        """Named variables. An integer's bounds are rounded inward, and its fixed value off."""
        integer = np.asarray(integer, bool)
        lower, upper = np.array(lower, float), np.array(upper, float)
        with np.errstate(invalid="ignore"):
            noisy = integer & (lower == upper) & (np.abs(lower - np.rint(lower)) <= INTEGRALITY)
        lower[noisy] = upper[noisy] = np.rint(lower[noisy]) + 0.0
        return cls(
            Family.named("x", names),
            _rounded(lower, integer, up=True),
            _rounded(upper, integer, up=False),
            integer,
            None if own_labels is None else tuple(own_labels),
        )

    def __len__(self) -> int:
        return len(self.lower)

    def names(self) -> list[str]:
        return self.family.names()

    def labels(self) -> list[Hashable]:
        """The keys of a solution."""
        return list(self.own_labels or self.names())

    @property
    def fixed(self) -> Array:
        return self.lower == self.upper

    @property
    def binary(self) -> Array:
        return self.integer & (self.lower >= 0) & (self.upper <= 1)

    @property
    def continuous(self) -> Array:
        """The variables that are no integers and are free to move."""
        return ~self.integer & ~self.fixed

    @property
    def reach(self) -> Array:
        """The largest magnitude that each variable can have."""
        return np.maximum(-self.lower, self.upper)

    def contains(self, other: Variables) -> bool:
        """Whether each of the other's ranges lies within the one here."""
        return bool((self.lower <= other.lower).all() and (other.upper <= self.upper).all())

    def rounded(self, values: Array) -> Array:
        """A solver's floats as a point: the integers rounded, and the rest within its bounds."""
        point = np.where(self.integer, np.rint(values), np.clip(values, self.lower, self.upper))
        return point.astype(np.int64) if self.integer.all() else point + 0.0

    def outside(self, point: Array) -> Array:
        """Which values are not in their variable's domain."""
        with np.errstate(invalid="ignore"):
            allowed = 0 if self.integer.all() else self._tolerances(np.abs(point))
            within = (point >= self.lower - allowed) & (point <= self.upper + allowed)
        return ~(within & np.isfinite(point) & (~self.integer | (point == np.rint(point))))

    def _tolerances(self, sizes: Array) -> Array:
        unit = unit_beside(self.lower, self.upper)
        unit = np.where(self.fixed, unit, np.minimum(unit, self.reach))
        return np.where(self.integer, 0, tolerance(np.maximum(sizes, unit)) + np.spacing(sizes))


def _rounded(bounds: Array, integer: Array, *, up: bool) -> Array:
    for k in np.flatnonzero(integer & (bounds != np.rint(bounds)) & np.isfinite(bounds)):
        bounds[k] = math.ceil(rational(bounds[k])) if up else math.floor(rational(bounds[k]))
    return bounds
