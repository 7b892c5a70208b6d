"""The Model: 0/1 variables, sparse linear rows in named groups, and a linear objective."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy import sparse

Array = NDArray[Any]

FREE = -1
"""In ``Model.fixed``, a variable that may be 0 or 1."""


@dataclass(frozen=True)
class Family:
    """Variables or rows under one name, indexed from 1 (``x[2,3]``) or by labels of their own."""

    name: str
    shape: tuple[int, ...]
    labels: tuple[str, ...] | None = None

    @classmethod
    def labelled(cls, name: str, labels: Sequence[str]) -> Family:
        return cls(name, (len(labels),), tuple(labels))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def indices(self) -> list[tuple[int, ...]]:
        """Every member's index, in order."""
        grid = np.indices(self.shape).reshape(len(self.shape), len(self)) + 1
        return list(zip(*grid.tolist(), strict=True))

    def names(self) -> list[str]:
        """Every member's name, in order."""
        if self.labels is not None:
            return list(self.labels)
        return [f"{self.name}[{','.join(map(str, index))}]" for index in self.indices()]


@dataclass(frozen=True)
class Rows:
    """One group of rows, ``lower <= matrix @ x <= upper``, on its way into a Model."""

    family: Family
    matrix: sparse.csr_array
    lower: float | Array
    upper: float | Array

    @classmethod
    def of(
        cls,
        family: Family,
        row: Array,
        variable: Array,
        width: int,
        bounds: tuple[float | Array, float | Array],
        coefficient: Array | None = None,
    ) -> Rows:
        """Rows from their entries: entry k puts ``variable[k]`` in ``row[k]``."""
        from scipy import sparse

        values = np.ones(len(row)) if coefficient is None else coefficient.astype(float)
        places = row.astype(np.int32), variable.astype(np.int32)
        return cls(family, sparse.csr_array((values, places), (len(family), width)), *bounds)


@dataclass(frozen=True, eq=False)
class Model:
    """Optimise ``objective @ x + constant`` over 0/1 points with ``lower <= matrix @ x <= upper``.

    The groups name the matrix's rows, one group after another. ``fixed`` holds 0, 1 or FREE for
    each variable.
    """

    variables: Family
    groups: tuple[Family, ...]
    matrix: sparse.csr_array
    lower: Array
    upper: Array
    objective: Array
    fixed: Array
    constant: float = 0.0
    maximise: bool = False

    @classmethod
    def of(
        cls,
        variables: Family,
        rows: Sequence[Rows],
        objective: Array | None = None,
        fixed: Array | None = None,
        constant: float = 0.0,
        maximise: bool = False,
    ) -> Model:
        """A Model from its groups of rows."""
        from scipy import sparse

        matrix = sparse.vstack([group.matrix for group in rows], format="csr")
        matrix.eliminate_zeros()
        return cls(
            variables,
            tuple(group.family for group in rows),
            matrix,
            np.concatenate([np.full(len(g.family), g.lower, float) for g in rows]),
            np.concatenate([np.full(len(g.family), g.upper, float) for g in rows]),
            np.zeros(len(variables)) if objective is None else np.asarray(objective, float),
            np.full(len(variables), FREE, np.int8) if fixed is None else fixed.astype(np.int8),
            float(constant),
            maximise,
        )

    @property
    def has_objective(self) -> bool:
        return bool(self.objective.any())

    @property
    def sign(self) -> int:
        """The factor that turns the objective into something to minimise."""
        return -1 if self.maximise else 1

    def bounds(self) -> tuple[Array, Array]:
        """Each variable's lower and upper bound."""
        return (self.fixed == 1).astype(float), (self.fixed != 0).astype(float)

    def row(self, index: int) -> tuple[Array, Array]:
        """A row's variables and their coefficients."""
        span = slice(self.matrix.indptr[index], self.matrix.indptr[index + 1])
        return self.matrix.indices[span], self.matrix.data[span]

    def row_names(self) -> list[str]:
        return [name for group in self.groups for name in group.names()]

    def row_groups(self) -> Array:
        """For each row, its group's position in ``groups``."""
        return np.repeat(np.arange(len(self.groups)), [len(group) for group in self.groups])

    def broken(self, points: Array) -> Array:
        """Which rows a point breaks; for a stack of points, one line of flags each."""
        activity = (self.matrix @ points.T).T
        return (activity < self.lower - 1e-9) | (activity > self.upper + 1e-9)

    def admits(self, point: Array) -> bool:
        """Whether a point keeps every row and every fixed variable."""
        kept = (self.fixed == FREE) | (self.fixed == point)
        return bool(kept.all() and not self.broken(point).any())
