"""The state of a search that narrows bounds and learns from its conflicts, as a SAT solver does.

Each variable x has two *sides*, x and -x, so that every bound is a lower bound and every
constraint is a sum of sides with positive sizes, held below a limit. A *literal* says that a side
is at least some value, and a learnt *clause* that one of some literals holds.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from quboard.core.arrays import per_row
from quboard.core.model import Array
from quboard.engines.anneal.constrained.program import Program, row_of_entries

NONE = -1
DECISION = -1
"""As a reason. Any other is a row, or below this one a clause: -2 is the first."""

_WIDEST_SUM = 2.0**60
_COST_STEPS = 2**24
_CLAUSES, _LITERALS = 10_000, 1_000_000

TERM = np.dtype([("size", "i8"), ("width", "i8"), ("side", "u4"), ("row", "u4")])
"""The width is the size times the variable's range."""
ROW = np.dtype(
    [
        ("slack", "i8"),  # The limit less the least sum within the bounds.
        ("widest", "i8"),  # With at least this much slack, the row narrows nothing.
        ("first", "u4"),
        ("last", "u4"),
        ("is_queued", "i8"),
    ]
)
SIDE = np.dtype(
    [
        ("bound", "i8"),
        ("root", "i8"),  # The bound before any decision.
        ("latest", "i4"),  # Its last step on the trail.
        ("watch", "i4"),  # The first of the watches that a rise of its bound can make false.
        ("first", "u4"),  # Its terms in ``uses``.
        ("last", "u4"),
    ]
)
STEP = np.dtype(
    [
        ("before", "i8"),
        ("after", "i8"),
        ("needed", "i8"),  # The least bound that explains the conflict, if the step is blamed.
        ("side", "u4"),
        ("previous", "i4"),  # The side's step before this one.
        ("reason", "i4"),
        ("level", "i4"),
        ("is_blamed", "i8"),
    ]
)
LITERAL = np.dtype([("value", "i8"), ("side", "u4")], align=True)
CLAUSE = np.dtype(
    [
        ("first", "u4"),  # Its first two literals are watched, by watches 2c and 2c + 1.
        ("last", "u4"),
        ("levels", "u4"),  # How many it joined when it was learnt. Few make a good clause.
    ]
)
VARIABLE = np.dtype(
    [
        ("activity", "f8"),  # Grows with each conflict that it takes part in.
        ("bump", "f8"),
        ("phase", "i8"),  # Its last value, which is tried first.
        ("guide", "i8"),  # From the best point. Every other series of runs tries this first.
        ("place", "i8"),  # In the heap.
    ]
)
STATUS = np.dtype(
    [
        ("height", "i8"),  # Of the trail.
        ("head", "i8"),  # The first step whose clauses have not been visited.
        ("level", "i8"),  # The decisions that stand.
        ("queued", "i8"),
        ("heaped", "i8"),
        ("clauses", "i8"),
        ("literals", "i8"),
        ("open", "i8"),  # The blamed steps of the last level that are yet to be explained.
        ("earlier", "i8"),
        ("conflicts", "i8"),
        ("increment", "f8"),  # What a conflict adds to an activity.
        ("patience", "i8"),  # The conflicts until the next restart.
        ("series", "i8"),  # The place in Luby's sequence.
        ("run", "i8"),
        ("most", "i8"),  # The limit on the objective.
        ("has_guide", "i8"),
        ("work", "i8"),
    ]
)


class Diver(NamedTuple):
    """The constraints, the last of which holds the objective down, and one thread's search."""

    terms: Array
    """Row by row, the widest first."""
    uses: Array
    """The same, side by side."""
    rows: Array
    sides: Array
    variables: Array
    heap: Array
    """The variables that may be open, with the most active on top."""
    queue: Array
    trail: Array
    earlier: Array
    """The steps of earlier levels that are blamed for a conflict."""
    level_stamps: Array
    clauses: Array
    literals: Array
    next_watch: Array
    status: Array

    @property
    def has_objective(self) -> bool:
        return bool(self.rows["first"][-1] < len(self.terms))

    def point(self) -> Array:
        return self.sides["bound"][::2].astype(float)

    def beat(self, point: Array) -> None:
        """Start again near a feasible point, and take only what costs less."""
        status, objective = self.status[0], self.terms[self.rows["first"][-1] :]
        values = np.column_stack([point, -point]).ravel()[objective["side"]]
        most = min(status["most"], int(objective["size"] @ values) - 1)
        self.rows["slack"][-1] -= status["most"] - most
        self.variables["guide"][: len(point)] = point
        # An integer with a cost tries its cheapest value, or the search would creep down by ones.
        wide = objective["side"][objective["width"] > objective["size"]]
        self.variables["guide"][wide // 2] = self.sides["root"][wide] * np.where(wide % 2, -1, 1)
        status["most"], status["patience"], status["series"], status["run"] = most, 0, 0, 0
        status["has_guide"] = True

    def forget(self) -> None:
        """Drop the worse half of the clauses. No decision may stand."""
        status = self.status[0]
        clauses = self.clauses[: status["clauses"]]
        order = np.lexsort((-np.arange(len(clauses)), clauses["levels"]))
        lengths = (clauses["last"] - clauses["first"]).astype(np.int64)[order]
        count = min(len(order) // 2, int(np.searchsorted(lengths.cumsum(), status["literals"] / 2)))
        kept, ends = clauses[order[:count]], lengths[:count].cumsum()
        starts = ends - lengths[:count]
        places = np.repeat(kept["first"] - starts, lengths[:count]) + np.arange(ends[-1:].sum())
        self.literals[: len(places)] = self.literals[places]
        kept["first"], kept["last"] = starts, ends
        self.clauses[:count], status["clauses"], status["literals"] = kept, count, len(places)

        watched = self.literals["side"][(starts[:, None] + [0, 1]).ravel()] ^ 1
        watches = np.argsort(watched, kind="stable")
        is_first = np.diff(watched[watches].astype(np.int64), prepend=NONE) > 0
        self.next_watch[watches] = np.where(np.roll(is_first, -1), NONE, np.roll(watches, -1))
        self.sides["watch"] = NONE
        self.sides["watch"][watched[watches[is_first]]] = watches[is_first]


def _whole_costs(program: Program) -> Array:
    """The linear costs as small whole numbers, rounded if need be. Zeros beside any products."""
    costs, largest = program.linear, np.abs(program.linear).max(initial=0)
    if program.quadratic.nnz or len(program.higher_costs.factors):
        return np.zeros(program.size)
    is_whole = largest <= _COST_STEPS and (costs == np.rint(costs)).all()
    return costs if is_whole else np.rint(costs * (_COST_STEPS / largest))


def diver_for(program: Program, random: np.random.Generator) -> Diver | None:
    """A diver that has decided nothing. None where it cannot hold the program."""
    linear = _with_conjunctions(program)
    if linear is None:
        return None
    has_upper, has_lower = np.isfinite(linear.row_upper), np.isfinite(linear.row_lower)
    costs = np.pad(_whole_costs(program), (0, linear.size - program.size))
    blocks = [linear.matrix[has_upper], -linear.matrix[has_lower], sparse.csr_array(costs[None])]
    matrix = sparse.vstack(blocks, format="csr")
    matrix.eliminate_zeros()
    reach = np.floor(_WIDEST_SUM / abs(matrix).sum(axis=1).max(initial=1))
    lower, upper = np.maximum(linear.lower, -reach), np.minimum(linear.upper, reach)
    if (lower > upper).any():
        return None
    size, spans = linear.size, (upper - lower).astype(np.int64)
    sides = np.zeros(2 * size, SIDE)
    sides["bound"] = sides["root"] = np.column_stack([lower, -upper]).ravel()
    sides["latest"] = sides["watch"] = NONE

    terms = np.zeros(matrix.nnz, TERM)
    terms["size"], terms["row"] = np.abs(matrix.data), row_of_entries(matrix)
    terms["side"] = 2 * matrix.indices + (matrix.data < 0)
    terms["width"] = terms["size"] * spans[matrix.indices]
    terms = terms[np.lexsort((-terms["width"], terms["row"]))]
    counts = np.bincount(terms["side"], minlength=2 * size)
    sides["last"] = counts.cumsum()
    sides["first"] = sides["last"] - counts

    limits = np.concatenate([linear.row_upper[has_upper], -linear.row_lower[has_lower], [np.inf]])
    least = terms["size"] * sides["bound"][terms["side"]]
    rows = np.zeros(len(limits), ROW)
    rows["slack"] = np.clip(limits, -2 * _WIDEST_SUM, 2 * _WIDEST_SUM)
    rows["slack"] -= per_row(np.add, least, matrix.indptr, empty=0)
    rows["widest"] = per_row(np.maximum, terms["width"], matrix.indptr, empty=0)
    rows["first"], rows["last"], rows["is_queued"] = matrix.indptr[:-1], matrix.indptr[1:], 1

    variables = np.zeros(size, VARIABLE)
    # An integer is mostly settled by the binaries, and a decision on it says little.
    variables["bump"] = np.where(spans > 1, 0.01, 1)
    variables["activity"] = variables["bump"] * random.random(size) * 1e-3
    variables["phase"] = np.where(costs < 0, upper, np.where(costs > 0, lower, 0))
    heap = np.argsort(-variables["activity"]).astype(np.uint32)
    variables["place"][heap] = np.arange(size)
    status = np.zeros(1, STATUS)
    status["queued"], status["heaped"], status["increment"] = len(rows), size, 1
    status["most"] = 2 * _WIDEST_SUM
    steps = min(int(np.minimum(spans, 256).sum()), size + _LITERALS) + size + 2 * _CLAUSES
    return Diver(
        terms=terms,
        uses=terms[np.argsort(terms["side"], kind="stable")],
        rows=rows,
        sides=sides,
        variables=variables,
        heap=heap,
        queue=np.arange(len(rows), dtype=np.uint32),
        trail=np.zeros(steps, STEP),
        earlier=np.zeros(steps, np.uint32),
        level_stamps=np.zeros(steps, np.int64),
        clauses=np.zeros(_CLAUSES, CLAUSE),
        literals=np.zeros(_LITERALS + 2 * steps, LITERAL),
        next_watch=np.zeros(2 * _CLAUSES, np.int32),
        status=status,
    )


def _with_conjunctions(program: Program) -> Program | None:
    """The constraints with a variable for each product, which must be of binaries."""
    if program.products is None:
        return program
    terms = program.products.only(np.arange(len(program.row_lower)))
    if not program.is_binary[terms.factors].all():
        return None
    size, degrees, curved = program.size, terms.degrees, terms.matrix(program.size)
    count, term = len(degrees), np.repeat(np.arange(len(degrees)), degrees)
    # A product is at most each of its factors, and 1 where all are.
    factors = sparse.eye_array(size, format="csr")[terms.factors]
    owners = sparse.eye_array(count, format="csr")[term]
    blocks = [
        [program.matrix, curved[:, size:]],
        [-factors, owners],
        [owners.T @ factors, -sparse.eye_array(count)],
    ]
    return Program(
        lower=np.append(program.lower, np.zeros(count)),
        upper=np.append(program.upper, np.ones(count)),
        linear=np.zeros(size + count),
        quadratic=sparse.csr_array((size + count, size + count)),
        matrix=sparse.block_array(blocks, format="csr"),
        row_lower=np.append(program.row_lower, np.full(len(term) + count, -np.inf)),
        row_upper=np.concatenate([program.row_upper, np.zeros(len(term)), degrees - 1]),
    )
