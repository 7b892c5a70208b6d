"""The QUBO problem: its model, and its objective straight from the entries."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from quboard.core.exact import Array, rational
from quboard.core.model import Model
from quboard.core.problem import Solution
from quboard.errors import InputError, counted, shown
from quboard.formats.pairs import pairs_from_record, pairs_record, real_numbers
from quboard.formats.tables import short_name
from quboard.problems.pair_sums import Shares, summed
from quboard.problems.qubo.layouts import read_terms
from quboard.problems.qubo.terms import QuboTerms, is_qubo, terms_of
from quboard.problems.two_valued import TwoValued


class QuboProblem(TwoValued):
    """Optimise a quadratic function of binaries or of spins, without constraints.

    A solution is a dict from each variable's label to 0 or 1, or to -1 or +1 for spins.

    Args:
        given: A square matrix Q (NumPy, SciPy, pandas or nested lists), which stands for x'Qx; a
            dict from (i, j) to the coefficient of xi xj; or a dimod BinaryQuadraticModel.
        maximise: Seek the largest value. The default is the smallest.
        name: What results call the problem.

    >>> problem = QuboProblem({("a", "a"): -1, ("a", "b"): 2.5})
    >>> float(problem.objective({"a": 1, "b": 1}))
    1.5
    """

    kind = "qubo"
    arguments = ("layout", "maximise")
    noun = "variable"
    maximise = False

    def __init__(
        self, given: Any, *, maximise: bool | None = None, name: str | None = None
    ) -> None:
        terms = given if isinstance(given, QuboTerms) else terms_of(given)
        super().__init__(terms.entries, name)
        self.offset = terms.offset
        self.spin = terms.spin
        self.doubled = terms.doubled
        self.low = -1 if terms.spin else 0
        if maximise is not None and not (np.isscalar(maximise) and maximise in (0, 1)):
            raise InputError(f"maximise is {shown(repr(maximise))}. Give True or False.")
        self.maximise = terms.maximise if maximise is None else bool(maximise)

    @classmethod
    def read(cls, source: str, **arguments: Any) -> Self:
        """The QUBO in a file.

        Args:
            source: A path, or ``-`` for standard input. It may be compressed.
            **arguments: ``layout`` (qbsolv, coo, orlib, biqmac, qs or matrix) for a file that does
                not say what it is, and ``maximise`` to override the layout's sense.
        """
        layout, maximise = arguments.get("layout"), arguments.get("maximise")
        problem = cls(read_terms(source, layout), maximise=maximise, name=short_name(source))
        problem.layout = layout
        return problem

    @classmethod
    def from_object(cls, given: Any) -> Self | None:
        return cls(given) if is_qubo(given) else None

    def as_written(self) -> tuple[Model, Array]:
        shares = Shares(product=2 if self.doubled else 1, alone=1)
        objective = summed(self.pairs, shares, rational(self.offset), maximise=self.maximise)
        lower = np.full(self.variable_count, float(self.low))
        model = Model.of(replace(self.solution_variables(), lower=lower), objective=objective)
        return model, np.full(self.variable_count, self.spin)

    def build(self) -> Model:
        shares, constant = Shares(product=2 if self.doubled else 1, alone=1), rational(self.offset)
        if self.spin:
            # With s = 2x - 1, a product of spins is 4 xi xj - 2 xi - 2 xj + 1.
            shares = Shares(product=4 * shares.product, each_end=-2 * shares.product, alone=2)
            constant = self.objective(dict.fromkeys(self.pairs.labels, -1))
        objective = summed(self.pairs, shares, constant, maximise=self.maximise)
        return Model.of(self.solution_variables(), objective=objective)

    def objective(self, solution: Solution) -> Fraction:
        return rational(self.offset) + self._sum(self.multipliers(solution))

    def multipliers(self, solution: Solution) -> Array:
        """What each entry is multiplied by in a solution."""
        values, first, second = self.values(solution), self.pairs.first, self.pairs.second
        products = values[first] * values[second] * (2 if self.doubled else 1)
        return np.where(first == second, values[first], products)

    @property
    def optimises(self) -> bool:
        return bool(self.pairs.values.any())

    def __repr__(self) -> str:
        size = counted(self.variable_count, "spin" if self.spin else "variable")
        sense = "maximise" if self.maximise else "minimise"
        return f"qubo {self.name} ({size}, {sense})" if self.name else f"qubo ({size}, {sense})"

    def describe(self) -> dict[str, Any]:
        vartype = "spin" if self.spin else "binary"
        return {**super().describe(), "name": self.name, "vartype": vartype}

    def command_line(self) -> list[str]:
        return [*super().command_line(), "--maximise" if self.maximise else "--minimise"]

    def defining_arrays(self) -> Iterator[Array]:
        yield from super().defining_arrays()
        yield np.array([self.offset, self.spin, self.doubled, self.maximise], float)

    def record(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "entries": pairs_record(self.pairs),
            "offset": self.offset,
            "spin": self.spin,
            "doubled": self.doubled,
            "maximise": self.maximise,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        terms = QuboTerms(
            pairs_from_record(record["entries"]),
            offset=float(real_numbers([record["offset"]])[0]),
            spin=bool(record["spin"]),
            doubled=bool(record["doubled"]),
            maximise=bool(record["maximise"]),
        )
        return cls(terms, name=record["name"])

    def summary_lines(self, solution: Solution) -> Iterator[str]:
        ones = self.values(solution) == 1
        share = f"{np.count_nonzero(ones):,} of {len(ones):,}"
        yield f"at {'+1' if self.spin else '1'} ({share}): {self.listed(ones)}"

    def draw(self, axes: Any, solution: Solution) -> None:
        from quboard.problems.qubo.picture import draw_qubo

        draw_qubo(
            axes, self.pairs, self.values(solution) == 1, doubled=self.doubled, spin=self.spin
        )
