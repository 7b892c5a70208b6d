"""The named formulations: which rows of a problem's Model are penalised at which weight."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.errors import InputError, unknown_name
from quboard.model import FREE, Family, Model
from quboard.problems.adopt import as_problem
from quboard.problems.magic import Magic
from quboard.problems.queens import Queens
from quboard.qubo.own import own_qubo
from quboard.qubo.penalties import Penalties
from quboard.qubo.qubo import Qubo

QUEENS_WEIGHTS = {
    "lines": {"rowcol": 1.7, "diagonal": 1.0},
    "count": {"rowcol": 2.0, "diagonal": 2.0, "queens": 1.0},
    "reward": {"rowcol": 1.4, "diagonal": 1.2, "queens": 1.0},
    "spin": {"rowcol": 1.0, "diagonal": 1.0},
}
_NAMES = {"queens": tuple(QUEENS_WEIGHTS), "magic": ("onehot",), "model": ("penalty",)}
Weights = Mapping[str, float]


def formulate(
    problem: object,
    formulation: str | None = None,
    weights: Weights | None = None,
    soft_pin: float | None = None,
) -> Qubo:
    """The problem as a Qubo.

    ``weights`` overrides the defaults by group; the group ``all`` sets every penalty's weight.
    With ``soft_pin``, pinned variables stay in the model and get that field instead.

    >>> import quboard
    >>> quboard.formulate(quboard.Queens(8), "count").valid_energy
    13.0
    """
    problem = as_problem(problem)
    names = _NAMES.get(problem.kind, _NAMES["model"])
    name = formulation or names[0]
    if name not in names:
        raise unknown_name(f"{problem.kind} formulation", name, names)
    given = {k: limits.positive(f"The weight {k}", v) for k, v in (weights or {}).items()}
    if soft_pin is not None and not (math.isfinite(soft_pin) and len(getattr(problem, "pins", ()))):
        raise InputError("A soft pin needs a puzzle with a pin, and a finite field such as -5.")
    if isinstance(problem, Queens):
        return _queens(problem, name, given, soft_pin)
    if isinstance(problem, Magic):
        return _magic(problem, given, soft_pin)
    return own_qubo(problem, given)


def _chosen(defaults: Weights, given: Weights, penalties: set[str]) -> dict[str, float]:
    for group in given.keys() - {"all", *defaults}:
        raise unknown_name("weight group", group, [*defaults, "all"])
    everything = dict.fromkeys(penalties, given["all"]) if "all" in given else {}
    return {**defaults, **everything, **{k: v for k, v in given.items() if k != "all"}}


def _puzzle_qubo(
    model: Model,
    name: str,
    weights: dict[str, float],
    groups: Mapping[str, tuple[str, float]],
    soft_pin: float | None,
    offset: float = 0.0,
    reward: float = 0.0,
    ones: int = 0,
    safe: bool = True,
) -> Qubo:
    """``groups`` gives each row group its weight's name and unit. A solution has ``ones`` ones."""
    linear, pinned = np.full(len(model.fixed), -reward), model.fixed == 1
    valid_energy = offset - reward * ones
    if soft_pin is None:
        model = _exclude_rivals(model)
        offset += linear[pinned].sum()
    else:
        model = replace(model, fixed=np.where(pinned, FREE, model.fixed).astype(np.int8))
        linear[pinned] += soft_pin
        valid_energy += soft_pin * pinned.sum()
        safe = safe and soft_pin < 0
    penalties = Penalties.of(model)
    group = model.row_groups()[penalties.source]
    weight = np.array([weights[groups[family.name][0]] for family in model.groups])[group]
    unit = np.array([groups[family.name][1] for family in model.groups], float)[group]
    linear = linear[penalties.free]
    return Qubo(
        penalties,
        name,
        weights,
        weight,
        unit,
        linear,
        float(offset),
        safe,
        float(valid_energy),
        soft_pin,
    )


def _exclude_rivals(model: Model) -> Model:
    """Fix at 0 every variable that shares an at-most-one row with a variable fixed at 1."""
    pinned = model.fixed == 1
    if not pinned.any():
        return model
    full = (model.upper == 1) & (model.matrix @ pinned.astype(float) >= 1)
    rivals = (model.matrix.T @ full.astype(float) > 0) & ~pinned
    return replace(model, fixed=np.where(rivals, 0, model.fixed).astype(np.int8))


def _queens(puzzle: Queens, name: str, given: Weights, soft_pin: float | None) -> Qubo:
    defaults, n = QUEENS_WEIGHTS[name], puzzle.n
    weights = _chosen(defaults, given, set(defaults) - ({"queens"} if name == "reward" else set()))
    model = puzzle.model()
    if name == "count":
        total = sparse.csr_array(np.ones((1, n * n)))
        model = replace(
            model,
            groups=(*model.groups, Family("queens", (1,))),
            matrix=sparse.vstack([model.matrix, total], format="csr"),
            lower=np.append(model.lower, n),
            upper=np.append(model.upper, n),
        )
    # (1/2 - d)² is d(d - 1) + 1/4: two units of the at-most-one penalty, and a constant.
    # In spins every line counts four times as much, and there is no constant.
    scale = 4 if name == "spin" else 1
    offset = 0.0 if name == "spin" else weights["diagonal"] * max(0, 2 * (2 * n - 3)) / 4
    groups = {
        **dict.fromkeys(("row", "column", "blocked"), ("rowcol", scale)),
        **dict.fromkeys(("diagonal", "antidiagonal"), ("diagonal", 2 * scale)),
        "queens": ("queens", 1),
    }
    reward = weights["queens"] if name == "reward" else 0.0
    # A queen's reward falls half to its row and half to its column; neither must want a second.
    safe = 2 * weights["rowcol"] > reward
    return _puzzle_qubo(model, name, weights, groups, soft_pin, offset, reward, n, safe)


def _magic(puzzle: Magic, given: Weights, soft_pin: float | None) -> Qubo:
    defaults = {"onehot": puzzle.n**2 / 2, "sum": 1.0}
    model, first = puzzle.model(), 2 * puzzle.n**2
    # Twice a value's distance from the mean is a whole number, and a line's distances add to 0.
    matrix, lower = model.matrix.copy(), model.lower.copy()
    values = matrix.data[matrix.indptr[first] :]
    values[:] = 2 * values - (puzzle.n**2 + 1)
    lower[first:] = 0
    matrix.eliminate_zeros()
    groups = {
        **dict.fromkeys(("cell", "value"), ("onehot", 1.0)),
        **dict.fromkeys(("row", "column", "diagonal"), ("sum", 0.25)),
    }
    centred = replace(model, matrix=matrix, lower=lower, upper=lower)
    return _puzzle_qubo(
        centred, "onehot", _chosen(defaults, given, set(defaults)), groups, soft_pin
    )
